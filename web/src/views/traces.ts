import { getPage } from "../api/client";
import type { Trace } from "../api/types";
import { lookUp, type Named } from "../document/labels";
import { type Child, div, h, span } from "../ui/dom";
import { count, number } from "../ui/format";
import { badge, dot, heading, time } from "../ui/parts";
import { liveTable } from "../ui/table";
import { link, type View } from "../ui/view";
import { starters } from "./start";

const CYCLE_ADVICE = " (the actor is not repeatable)";

export function progress({ counts, state }: Trace): HTMLElement {
  const closed = counts.done + counts.stopped + counts.failed + counts.handed_off + counts.shared;
  const all = closed + counts.open + counts.cancelled;
  const bar = h("progress", { className: state, max: all || 1, value: all ? closed : 1, ariaLabel: "Progress" });
  return span("progress", bar, closed < all && `${number(closed)} of `, count(all, "step"));
}

export function setbacks({ counts, stops, waiting_on, waiting = [] }: Trace): Child[] {
  return [
    counts.failed > 0 && link("dead-letters", {}, span("bad", `${number(counts.failed)} failed`)),
    ...Object.entries(stops).map(([reason, total]) => span("warn", `${number(total)} stopped by ${reason}${reason === "cycle" ? CYCLE_ADVICE : ""}`)),
    ...waiting.map(({ actor, message, until }) => span("warn", `${actor} waits until ${until}: ${message}`)),
    counts.handed_off > 0 && span("", `${number(counts.handed_off)} handed off`),
    counts.shared > 0 && span("", `${number(counts.shared)} shared`),
    waiting_on[0] !== undefined && link("trace", { id: waiting_on[0] }, `waits for ${count(waiting_on.length, "trace")}`),
  ];
}

export function tracesView(view: View): void {
  view.root.append(heading("Traces", "Each is all the work that follows from one document or target."));
  const welcome = div(
    "welcome",
    h("h2", {}, "Nothing has run yet"),
    h("p", {}, "Give Starflow one thing to start from. Actors derive more from it, and you watch the graph grow."),
    starters(),
  );
  liveTable<Trace & { root: Named }>(view, {
    name: "traces",
    filters: ["root"],
    load: async (query) => {
      const { items, next } = await getPage<Trace>("/traces", query);
      return { next, items: await Promise.all(items.map(async (trace) => ({ ...trace, root: await lookUp(trace.root_id) }))) };
    },
    key: ({ id }) => id,
    columns: [
      ["Root", ({ id, root }) => span("type", dot(root.dtype), link("trace", { id }, root.label), span("muted", root.actor)), "wide"],
      ["State", ({ state }) => badge(state)],
      ["Progress", progress],
      ["Derived", ({ counts }) => number(counts.new), "number"],
      ["Stops and failures", (trace) => div("lines", ...setbacks(trace))],
      ["Started", ({ started }) => time(started)],
    ],
    empty: welcome,
  });
}
