import { getPage } from "../api/client";
import type { Schedule } from "../api/types";
import { duration, shorten } from "../ui/format";
import { emptyState, heading, time, traceLink } from "../ui/parts";
import { liveTable } from "../ui/table";
import { link, type View } from "../ui/view";

export function schedulesView(view: View): void {
  view.root.append(heading("Schedules", "Recurring targets, soonest first. Each firing is a trace of its own."));
  liveTable<Schedule>(view, {
    name: "schedules",
    load: (query) => getPage("/schedules", query),
    key: ({ id }) => id,
    columns: [
      ["Target", ({ id, target }) => link("document", { id }, shorten(target || id, 200)), "wide"],
      ["Actor", ({ actor }) => actor],
      ["Dataset", ({ dataset }) => shorten(dataset, 30)],
      ["Every", ({ every }) => duration(every)],
      ["Next firing", ({ next }) => time(next)],
      ["Last trace", ({ last_trace }) => traceLink(last_trace)],
    ],
    empty: emptyState("schedules", "Nothing is scheduled", "Go to Start, and give a target a time to repeat after."),
  });
}
