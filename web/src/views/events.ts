import { getPage } from "../api/client";
import type { Doc } from "../api/types";
import { stopWords } from "../document/stops";
import { link } from "../ui/address";
import { type Child, span } from "../ui/dom";
import { filters } from "../ui/filters";
import { asText, shorten } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, emptyState, heading, time, traceLink } from "../ui/parts";
import type { View } from "../ui/view";

const FILTERS = {
  actor: { label: "Actor" },
  type: { label: "Type" },
  trace: { label: "Trace", hint: "Its id, or the start of that" },
};
const KEYS = Object.keys(FILTERS);

function details({ eventType, details: told }: Doc): Child {
  const text = shorten(asText(told), 1000);
  return span("wraps", text, eventType === "stopped" && span("muted", `: ${stopWords(text).what}`));
}

export function eventsView(view: View): void {
  const list = new LiveList(view, KEYS, {
    load: (position) => getPage<Doc>("/events", { ...view.pick(KEYS), ...position }),
    rows: table<Doc>(
      (event) => event._id,
      [
        ["When", ({ timestamp }) => time(Number(timestamp) * 1000)],
        ["Actor", ({ actorName }) => shorten(asText(actorName), 40)],
        ["Type", ({ eventType }) => badge(shorten(asText(eventType), 30), eventType === "stopped" ? "truncated" : "")],
        ["Details", details, "wide"],
        [
          "Document",
          ({ sourceId }) => typeof sourceId === "string" && sourceId && link("document", { id: sourceId }, shorten(sourceId, 40)),
        ],
        ["Trace", ({ traceId }) => traceLink(asText(traceId))],
      ],
    ),
    empty: () => emptyState("events", "No events", "None has been recorded that fits these filters."),
  });
  view.root.append(heading("Events", "What actors report, and where guards stopped them."), filters(view, FILTERS), list.element);
}
