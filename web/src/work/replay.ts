// Replaying and dropping dead letters, and finding out how a replay ended.
import { get, getMany, path, post, unlessMissing, withQuery } from "../api/client";
import type { DeadLetter, Replayed, Trace } from "../api/types";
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

async function anyRuns(traces: Set<string>): Promise<boolean> {
  const [only] = traces;
  if (traces.size === 1 && only) return (await unlessMissing(get<Trace>(path`/traces/${only}`)))?.state === "running";
  return (await getMany<Trace>("/traces", { state: "running" }, MOST_WATCHED)).items.some(({ id }) => traces.has(id));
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
    else notify("done", ids.size === 1 ? "The replay succeeded." : `All ${number(ids.size)} replays succeeded.`);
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
  as: string,
  changed: () => void,
): Promise<void> {
  const all: Replayed[] = [];
  try {
    for (let after: string | null = ""; after !== null; ) {
      const url = withQuery(`/dead-letters/${verb}`, { ...filter, as, after });
      const page: { results: Replayed[]; next: string | null } = await post(url, undefined, { long: true });
      all.push(...page.results);
      after = page.next;
    }
  } finally {
    changed();
    if (verb === "drop") notify("done", `Dropped ${count(all.length, "dead letter")}.`);
    else report(all, filter, changed);
  }
}
