import { get, getPage, path, post, request, withQuery } from "../api/client";
import type { DeadLetter } from "../api/types";
import { action, notify } from "../ui/actions";
import { openDialog } from "../ui/dialog";
import { div, h, span } from "../ui/dom";
import { shorten } from "../ui/format";
import { badge, emptyState, heading, note, time, traceLink } from "../ui/parts";
import { liveTable } from "../ui/table";
import type { View } from "../ui/view";

const MOST_CHARACTERS = 100_000;

async function showOriginal(id: string): Promise<void> {
  const { routing_key, message, body, body_base64 = "" } = await get<DeadLetter>(path`/dead-letters/${id}`);
  const original = h("pre", { tabIndex: 0 }, shorten(body ?? body_base64, MOST_CHARACTERS));
  const about = note(routing_key, body === undefined && " (in Base64)");
  await openDialog("The original message", [h("p", {}, message), about, original], "Close", { cancellable: false });
}

export function deadLettersView(view: View): void {
  async function replay(id: string, as = ""): Promise<void> {
    const { outcome } = await post<{ outcome: string }>(withQuery(path`/dead-letters/${id}/replay`, { as }));
    notify(`Replayed: ${outcome}.`);
    refresh();
  }

  async function drop(id: string): Promise<void> {
    if (!(await openDialog("Drop this dead letter?", [h("p", {}, "Its message is deleted for good.")], "Drop"))) return;
    await request("DELETE", path`/dead-letters/${id}`);
    refresh();
  }

  const buttons = ({ id, reason }: DeadLetter): HTMLElement =>
    div(
      "actions",
      reason === "conflict" ? action("Replay as update", () => replay(id, "update")) : action("Replay", () => replay(id)),
      action("View", () => showOriginal(id), "quiet"),
      action("Drop", () => drop(id), "quiet"),
    );

  view.root.append(heading("Dead letters", "What could not be processed is kept here. Mend the cause, then replay it."));
  const refresh = liveTable<DeadLetter>(view, {
    name: "dead-letters",
    load: (query) => getPage("/dead-letters", query),
    key: ({ id }) => id,
    columns: [
      ["Reason", ({ reason }) => badge(reason, "failed")],
      ["Message", ({ message }) => span("wraps", shorten(message, 300)), "wide"],
      ["From", ({ actor, routing_key }) => shorten(actor ?? routing_key, 40)],
      ["Trace", ({ trace_id }) => traceLink(trace_id)],
      ["When", (letter) => time(letter.time)],
      ["Actions", buttons, "number"],
    ],
    empty: emptyState("dead-letters", "No dead letters", "Nothing has failed, or all that did has been dealt with."),
  });
}
