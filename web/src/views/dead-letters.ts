import { call, get, getPage, path } from "../api/client";
import type { DeadLetter, LetterCounts } from "../api/types";
import { action } from "../ui/actions";
import { openDialog } from "../ui/dialog";
import { checkbox, type Child, div, h, span, update } from "../ui/dom";
import { filters } from "../ui/filters";
import { count, number, shorten } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, emptyState, heading, note, time, traceLink } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { actOnAll, replayOne } from "../work/replay";

const MOST_CHARACTERS = 100_000;
const FILTERS = {
  reason: { label: "Reason", choices: ["failed", "conflict", "invalid", "unroutable", "unannounced", "deleted", "budget"] },
  actor: { label: "Actor" },
};
const KEYS = Object.keys(FILTERS);

async function showOriginal(id: string): Promise<void> {
  const { routing_key, message, body, body_base64 = "" } = await get<DeadLetter>(path`/dead-letters/${id}`);
  const original = h("pre", { tabIndex: 0 }, shorten(body ?? body_base64, MOST_CHARACTERS));
  const about = note(routing_key, body === undefined && " (in Base64)");
  await openDialog({ title: "The original message", body: [h("p", {}, message), about, original], verb: "Close" });
}

function askToDrop({ id, message }: DeadLetter): Promise<boolean> {
  const body = [note(shorten(message, 300)), h("p", {}, "Its original is deleted for good.")];
  return openDialog({
    title: "Drop this dead letter?",
    body,
    verb: "Drop",
    submit: () => call("DELETE", path`/dead-letters/${id}`),
    grave: true,
  });
}

function total({ count: letters, more }: LetterCounts): string {
  return `${more ? "at least " : ""}${count(letters, "dead letter")}`;
}

async function askForAll(verb: "replay" | "drop", filter: Record<string, string>, changed: () => void): Promise<void> {
  const counts = await get<LetterCounts>("/dead-letters/count", filter);
  const kinds = note(
    Object.entries(counts.reasons)
      .map(([reason, letters]) => `${number(letters)} ${reason}`)
      .join(", "),
    filter.actor ? `, from ${filter.actor}.` : ", from any actor or none.",
  );
  const merges = checkbox("update", "As updates, which overwrite the stored values");
  const areConflicts = counts.reasons.conflict === counts.count;
  const caution =
    counts.reasons.conflict !== undefined &&
    note("A conflict stays, unless it is replayed as an update. For that, filter by the reason conflict.");
  const submit = (): Promise<void> =>
    actOnAll(verb, filter, { after: counts.after, as: merges.input.checked ? "update" : "" }, changed);
  await openDialog(
    verb === "drop"
      ? {
          title: `Drop ${total(counts)}?`,
          body: [kinds, h("p", {}, "Their originals are deleted for good.")],
          verb: "Drop",
          submit,
          grave: true,
        }
      : { title: `Replay ${total(counts)}?`, body: [kinds, areConflicts ? merges.element : caution], verb: "Replay", submit },
  );
}

export function deadLettersView(view: View): void {
  const changed = (): void => {
    list.refreshNow();
    recount();
  };
  const buttons = (letter: DeadLetter): HTMLElement =>
    div(
      "actions",
      action(letter.reason === "conflict" ? "Replay as update" : "Replay", () => replayOne(letter, changed), "writes"),
      action("View", () => showOriginal(letter.id), "quiet"),
      action("Drop", () => askToDrop(letter).then(changed), "quiet writes"),
    );
  const empty = (): Child =>
    KEYS.some((key) => view.parameter(key))
      ? emptyState("dead-letters", "None of these", "No dead letter has this reason and actor. There may be others.")
      : emptyState("dead-letters", "No dead letters", "Nothing has failed, or all that did has been dealt with.");
  const list = new LiveList(view, KEYS, {
    load: (position) => getPage<DeadLetter>("/dead-letters", { ...view.pick(KEYS), ...position }),
    rows: table<DeadLetter>(
      ({ id }) => id,
      [
        ["Reason", ({ reason }) => badge(reason, "failed")],
        ["Message", ({ message }) => span("wraps", shorten(message, 300)), "wide"],
        ["From", ({ actor, routing_key }) => shorten(actor ?? routing_key, 40)],
        ["Trace", ({ trace_id }) => traceLink(trace_id)],
        ["When", (letter) => time(letter.time)],
        ["Actions", buttons, "number"],
      ],
    ),
    empty,
  });

  const counted = h("b", { className: "chosen" });
  const forAll = (label: string, verb: "replay" | "drop"): HTMLElement =>
    action(label, () => askForAll(verb, view.pick(KEYS), changed), "writes");
  const all = [forAll("Replay all", "replay"), forAll("Drop all", "drop")];
  const recount = poll(view, async () => {
    const counts = await get<LetterCounts>("/dead-letters/count", view.pick(KEYS));
    update(counted, total(counts));
    for (const button of all) button.hidden = counts.count === 0 && !counts.more;
  });
  view.follow(KEYS, recount);
  const about = "What could not be processed is kept here. Mend the cause, then replay it.";
  view.root.append(
    heading("Dead letters", about),
    filters(view, FILTERS),
    div("stack", div("toolbar", counted, ...all), list.element),
  );
}
