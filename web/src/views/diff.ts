import { get, getMany, path, unlessMissing } from "../api/client";
import type { Diff, Link, Trace } from "../api/types";
import { changedValues } from "../document/fields";
import { documentLink, subjectOf } from "../document/labels";
import { link } from "../ui/address";
import { type Child, div, field, h, Slot, span, update } from "../ui/dom";
import { number } from "../ui/format";
import { lines, pagedItems, type Rows } from "../ui/list";
import { card, emptyState, heading, note } from "../ui/parts";
import { NEVER, poll, type View } from "../ui/view";

const MOST_FIRINGS = 200;

function part<Item>(title: string, items: Item[], line: (item: Item) => Child[], about = ""): Child {
  const rows: Rows<Item> = lines("differences", (item) => JSON.stringify(item), line);
  return items.length > 0 && card(`${title} (${number(items.length)})`, about && note(about), pagedItems(items, rows));
}

function differences(diff?: Diff): Child[] {
  if (!diff) return [emptyState("schedules", "This is the first firing", "There is no earlier one to compare it with.")];
  const named = (id: string): Child[] => [documentLink(id)];
  const related = ({ source, predicate, target }: Link): Child[] => [
    documentLink(source),
    span("how", `${predicate ?? ""} →`),
    documentLink(target),
  ];
  const withValues = new Set(diff.changes.map(({ id }) => id));
  const parts = [
    part("Changed", diff.changes, (change) => [documentLink(change.id), span("how", change.field), changedValues(change)]),
    part(
      "Changed otherwise",
      diff.changed.filter((id) => !withValues.has(id)),
      named,
      "Their history does not tell the values.",
    ),
    part("Appeared", diff.appeared, named),
    part("Gone", diff.gone, named, "The later firing did not find these. They are still stored."),
    part("Relations that appeared", diff.relations_appeared, related),
    part("Relations that went", diff.relations_gone, related),
    part(
      "Not looked at",
      diff.not_looked_at,
      named,
      "A step failed or was stopped in the later firing, so these may still be there.",
    ),
  ];
  return parts.some(Boolean) ? parts : [emptyState("schedules", "Nothing changed", "Both firings found the same.")];
}

export function diffView(view: View): void {
  const about = span("");
  const choosers = { before: h("select", { name: "before" }), id: h("select", { name: "id" }) };
  const result = new Slot();
  choosers.before.onchange = () => view.set({ before: choosers.before.value }, "push");
  choosers.id.onchange = () => view.set({ id: choosers.id.value, before: "" }, "push");
  view.root.append(
    heading("Changes", about),
    div("row filters", field("From the firing", choosers.before), field("To the firing", choosers.id)),
    result.element,
  );

  const refresh = poll(view, async () => {
    const trace = await get<Trace>(path`/traces/${view.parameter("id")}`);
    const asked = get<Diff>(path`/traces/${trace.id}/diff`, view.pick(["before"]));
    const [diff, firings, subject] = await Promise.all([
      view.parameter("before") ? asked : unlessMissing(asked),
      getMany<Trace>("/traces", { root: trace.root_id }, MOST_FIRINGS),
      subjectOf(trace),
    ]);
    const isRunning = trace.state === "running";
    update(
      about,
      "Between two firings of ",
      link("trace", { id: trace.id }, subject.label),
      ".",
      isRunning && " The later one still runs.",
    );
    for (const [select, chosen] of [
      [choosers.before, diff?.before ?? ""],
      [choosers.id, trace.id],
    ] as const) {
      const options = firings.items.map(
        ({ id, started, state }) => new Option(`${new Date(started).toLocaleString()} · ${id.slice(0, 8)} · ${state}`, id),
      );
      update(
        select,
        ...options,
        !options.some(({ value }) => value === chosen) && new Option(chosen.slice(0, 8) || "none", chosen),
      );
      select.value = chosen;
    }
    result.show(diff, differences);
    return isRunning ? 2000 : NEVER;
  });
  view.follow(["id", "before"], refresh);
}
