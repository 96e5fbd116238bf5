import { getPage } from "../api/client";
import type { Doc } from "../api/types";
import { span } from "../ui/dom";
import { asText, shorten } from "../ui/format";
import { badge, emptyState, filters, heading, time, traceLink } from "../ui/parts";
import { liveTable } from "../ui/table";
import { link, type View } from "../ui/view";

export function eventsView(view: View): void {
  const labels = { actor: "Actor", type: "Type", trace: "Trace" };
  view.root.append(heading("Events", "What actors report, and where guards stopped them."), filters(view, "events", labels));
  liveTable<Doc>(view, {
    name: "events",
    filters: Object.keys(labels),
    load: (query) => getPage("/events", query),
    key: (event) => event._id,
    columns: [
      ["When", ({ timestamp }) => time(Number(timestamp) * 1000)],
      ["Actor", ({ actorName }) => shorten(asText(actorName), 40)],
      ["Type", ({ eventType }) => badge(shorten(asText(eventType), 30), eventType === "stopped" ? "truncated" : "")],
      ["Details", ({ details }) => span("wraps", shorten(asText(details), 1000)), "wide"],
      ["Document", ({ sourceId }) => typeof sourceId === "string" && sourceId && link("document", { id: sourceId }, shorten(sourceId, 40))],
      ["Trace", ({ traceId }) => traceLink(asText(traceId))],
    ],
    empty: emptyState("events", "No events", "None has been recorded that fits these filters."),
  });
}
