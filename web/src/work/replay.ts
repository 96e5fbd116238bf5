// Replaying and dropping dead letters, and finding out how a replay ended.
import { get, getMany, path, post, unlessMissing, withQuery } from "../api/client";
import type { DeadLetter, Replayed, Step, Trace } from "../api/types";
import { explainStop } from "../document/stops";
import { notify } from "../ui/actions";
import { link } from "../ui/address";
import { count, messageOf, number, shorten } from "../ui/format";

const OUTCOMES = new Map([
  ["stored", "the document is stored"],
  ["updated", "the stored document is updated"],
  ["duplicate", "the stored document already had these values"],
  ["retracted", "the document is retracted, so it was not stored"],
  ["announced", "the announcement is sent"],
]);
const WATCHED_MS = 10 * 60_000;
/** For work that went to a queue, whose end nobody reports. */
const UNTRACED_MS = 15_000;
const MOST_WATCHED = 5000;
const MOST_TRACES_READ = 50;

async function anyRuns(traces: Set<string>): Promise<boolean> {
  const [only] = traces;
  if (traces.size === 1 && only) return (await unlessMissing(get<Trace>(path`/traces/${only}`)))?.state === "running";
  return (await getMany<Trace>("/traces", { state: "running" }, MOST_WATCHED)).items.some(({ id }) => traces.has(id));
}

/** A step also makes no letter if it does not run, as when its trace is cancelled. */
async function reportSteps(queued: Replayed[], traces: string[], began: number): Promise<void> {
  const wanted = new Set(queued.map(({ step }) => step));
  const since = `${Math.ceil((Date.now() - began) / 1000) + 600}s`;
  const pages = await Promise.all(
    traces.slice(0, MOST_TRACES_READ).map((id) => getMany<Step>(path`/traces/${id}/steps`, { since }, MOST_WATCHED)),
  );
  const steps = pages.flatMap(({ items }) => items).filter(({ id }) => wanted.has(id));
  const [skipped, ...others] = steps.filter(({ state }) => state === "stopped" || state === "cancelled");
  const which = queued.length === 1 ? "The replay" : `${number(others.length + 1)} of ${count(queued.length, "replay")}`;
  if (skipped) notify("failed", `${which} did not run. ${explainStop(skipped.reason ?? skipped.state)}`);
  else if (steps.length < queued.length) notify("done", "No replay failed again.");
  else notify("done", queued.length === 1 ? "The replay succeeded." : `All ${number(queued.length)} replays succeeded.`);
}

/** Work that fails again becomes the same letter again, some time after its replay was accepted. */
async function watch(queued: Replayed[], filter: Record<string, string>, ended: () => void): Promise<void> {
  const ids = new Set(queued.map(({ id }) => id));
  const traces = new Set(queued.flatMap(({ trace_id }) => trace_id ?? []));
  const isTraced = queued.every(({ trace_id }) => trace_id);
  const began = Date.now();
  for (let pause = 300, hadEnded = false; ; pause = Math.min(2 * pause, 3000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const runs = (await anyRuns(traces)) || (!isTraced && Date.now() - began < UNTRACED_MS);
    const { items } = await getMany<DeadLetter>("/dead-letters", filter, Math.min(ids.size + 100, MOST_WATCHED));
    const back = items.filter(({ id }) => ids.has(id));
    // A letter may be stored a moment after its step has ended.
    const isOver = (hadEnded && !runs) || back.length === ids.size || Date.now() - began > WATCHED_MS;
    hadEnded = !runs;
    if (!isOver) continue;
    ended();
    const which = ids.size === 1 ? "The replay" : `${number(back.length)} of ${count(ids.size, "replay")}`;
    if (back[0])
      notify(
        "failed",
        `${which} failed again: ${shorten(back[0].message, 300)} `,
        link("dead-letters", filter, "See the dead letters"),
      );
    else if (runs || !isTraced) notify("pending", "No replay has failed so far. One that does comes back as a dead letter.");
    else await reportSteps(queued, [...traces], began);
    return;
  }
}

function report(results: Replayed[], filter: Record<string, string>, changed: () => void): void {
  const kept = results.filter(({ outcome }) => outcome === "kept");
  const queued = results.filter(({ outcome }) => outcome === "queued");
  const done = results.length - kept.length - queued.length;
  const outcome = results[0]?.outcome ?? "";
  if (done > 0)
    notify(
      "done",
      results.length === 1 ? `Replayed: ${OUTCOMES.get(outcome) ?? outcome}.` : `Replayed ${count(done, "dead letter")}.`,
    );
  if (kept[0])
    notify("failed", `${number(kept.length)} of ${count(results.length, "replay")} failed again: ${kept[0].msg ?? ""}`);
  if (queued.length === 0) return;
  notify("pending", `${count(queued.length, "step")} queued again. Waiting to see how it ends…`);
  watch(queued, filter, changed).catch((error: unknown) =>
    notify("failed", `How the replay ended is not known: ${messageOf(error)}`),
  );
}

export async function replayOne({ id, reason }: DeadLetter, changed: () => void): Promise<void> {
  const url = withQuery(path`/dead-letters/${id}/replay`, { as: reason === "conflict" ? "update" : "" });
  report([await post<Replayed>(url).finally(changed)], {}, changed);
}

/** Page by page, so that no request is long. */
export async function actOnAll(
  verb: "replay" | "drop",
  filter: Record<string, string>,
  from: { after: string; as: string },
  changed: () => void,
): Promise<void> {
  const all: Replayed[] = [];
  try {
    for (let after: string | null = from.after; after !== null; ) {
      const url = withQuery(`/dead-letters/${verb}`, { ...filter, ...from, after });
      const page: { results: Replayed[]; next: string | null } = await post(url, undefined, { long: true });
      all.push(...page.results);
      after = page.next;
    }
  } finally {
    changed();
    if (verb === "replay") report(all, filter, changed);
    else if (all.length > 0) notify("done", `Dropped ${count(all.length, "dead letter")}.`);
  }
}
