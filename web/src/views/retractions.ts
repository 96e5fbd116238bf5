import { getPage } from "../api/client";
import type { Retraction } from "../api/types";
import { link } from "../ui/address";
import { type Child, div, span } from "../ui/dom";
import { number, shorten } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, emptyState, heading, time, traceLink } from "../ui/parts";
import type { View } from "../ui/view";
import { amount, restoreButton } from "../work/retract";

function whatWasNamed({ ids = [], named = 0, query, dtype, trace, actor, rerun }: Retraction): Child {
  const [id] = ids;
  if (id !== undefined)
    return span("", link("document", { id }, shorten(id, 200)), named > 1 && ` and ${number(named - 1)} more`);
  if (query !== undefined) return span("", "The search ", span("mono", shorten(query, 200)), dtype && `, for a ${dtype}`);
  if (rerun !== undefined) return `What a rerun${actor ? ` of ${actor}` : ""} no longer derived`;
  return trace === undefined ? `What ${actor ?? "an actor"} derived` : span("", "What the trace ", traceLink(trace), " derived");
}

export function retractionsView(view: View): void {
  const list: LiveList<Retraction> = new LiveList(view, [], {
    load: (position) => getPage<Retraction>("/retractions", position),
    rows: table<Retraction>(
      ({ id }) => id,
      [
        ["Retracted", whatWasNamed, "wide"],
        ["Reason", ({ reason = "" }) => span("wraps reason", shorten(reason, 300))],
        ["What went", ({ state, removed }) => (state === "done" ? amount(removed) : badge(state, "running"))],
        ["By", ({ key = "" }) => key],
        ["When", (retraction) => time(retraction.time)],
        [
          "Actions",
          (retraction) =>
            div(
              "actions",
              restoreButton(retraction, () => list.refreshNow()),
            ),
          "number writes",
        ],
      ],
    ),
    empty: () =>
      emptyState(
        "retractions",
        "Nothing is retracted",
        "To take out a bad pivot with all that rests on it, open it and choose Retract.",
      ),
  });
  view.root.append(heading("Retractions", "What was taken out of the graph. Each can be restored, in any order."), list.element);
}
