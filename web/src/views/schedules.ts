import { call, getPage, path } from "../api/client";
import type { Schedule } from "../api/types";
import { action, notify } from "../ui/actions";
import { link } from "../ui/address";
import { openDialog } from "../ui/dialog";
import { checkbox, type Child, div, field, h, span } from "../ui/dom";
import { duration, shorten } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, emptyState, heading, note, time, traceLink } from "../ui/parts";
import type { View } from "../ui/view";

const UNITS = [
  ["days", 86400],
  ["hours", 3600],
  ["minutes", 60],
  ["seconds", 1],
] as const;

function askToChange({ id, target, every, report_changes }: Schedule): Promise<boolean> {
  const size = UNITS.find(([, seconds]) => every % seconds === 0)?.[1] ?? 1;
  const amount = h("input", {
    name: "every",
    type: "number",
    min: "1",
    step: "any",
    required: true,
    value: String(every / size),
  });
  const unit = h(
    "select",
    { name: "unit" },
    ...UNITS.map(([name, seconds]) => new Option(name, String(seconds), false, seconds === size)),
  );
  const reports = checkbox("reports", "Store a change document when a firing differs", report_changes);
  async function submit(): Promise<void> {
    const changes = { every: amount.valueAsNumber * Number(unit.value), report_changes: reports.input.checked };
    await call("PATCH", path`/schedules/${id}`, { body: JSON.stringify(changes) });
    notify("done", `It now fires every ${duration(changes.every)}.`);
  }
  const body = [
    div("pairs", field("Every", amount), field("Unit", unit)),
    reports.element,
    note("The next firing is this long after the last."),
  ];
  return openDialog({ title: `Change the schedule of ${shorten(target, 60)}`, body, verb: "Save", submit });
}

function askToStop({ id, target, actor }: Schedule): Promise<boolean> {
  const body = [h("p", {}, `${actor} no longer runs on it. The target stays, and so does all that it found.`)];
  const submit = (): Promise<unknown> => call("DELETE", path`/schedules/${id}`);
  return openDialog({ title: `Stop the schedule of ${shorten(target, 60)}?`, body, verb: "Stop", submit, grave: true });
}

export function schedulesView(view: View): void {
  function buttons(shown: Schedule): Child {
    // A button outlives the reading that made it.
    const latest = (): Schedule => list.page.items.find(({ id }) => id === shown.id) ?? shown;
    const asking = (ask: typeof askToStop) => () => ask(latest()).then(list.refreshNow);
    return div("actions", action("Change", asking(askToChange)), action("Stop", asking(askToStop), "quiet"));
  }
  const firings = ({ id, last_trace }: Schedule): Child =>
    last_trace && div("actions", link("diff", { id: last_trace }, "Changes"), link("traces", { root: id }, "All firings"));
  const list: LiveList<Schedule> = new LiveList(view, [], {
    load: (position) => getPage<Schedule>("/schedules", position),
    rows: table<Schedule>(
      ({ id }) => id,
      [
        ["Target", ({ id, target }) => link("document", { id }, shorten(target || id, 200)), "wide"],
        ["Actor", ({ actor }) => actor],
        ["Dataset", ({ dataset }) => shorten(dataset, 30)],
        ["Every", ({ every, report_changes }) => span("type", duration(every), report_changes && badge("reports", ""))],
        ["Next firing", ({ next }) => time(next)],
        ["Last trace", ({ last_trace }) => traceLink(last_trace)],
        ["", firings],
        ["Actions", buttons, "number writes"],
      ],
    ),
    empty: () => emptyState("schedules", "Nothing is scheduled", "Go to Start, and give a target a time to repeat after."),
  });
  view.root.append(heading("Schedules", "Recurring targets, soonest first. Each firing is a trace of its own."), list.element);
}
