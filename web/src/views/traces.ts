import { get, getPage, isRefusal, type Pages, path } from "../api/client";
import type { Trace } from "../api/types";
import { documentLink, type Named, subjectOf } from "../document/labels";
import { explainStop, stopWords } from "../document/stops";
import { link } from "../ui/address";
import { type Child, div, h, span } from "../ui/dom";
import { filters } from "../ui/filters";
import { count, number } from "../ui/format";
import { LiveList, table } from "../ui/list";
import { badge, dot, emptyState, heading, time } from "../ui/parts";
import type { View } from "../ui/view";
import { starters } from "./start";

type Row = Trace & { subject: Named };

const FILTERS = {
  q: { label: "Root", hint: "A value, a target, words, or a trace's id" },
  state: { label: "State", choices: ["running", "complete", "truncated", "failed", "cancelled"] },
};

export function progress({ counts, state }: Trace): HTMLElement {
  const closed = counts.done + counts.stopped + counts.failed + counts.handed_off + counts.shared;
  const all = closed + counts.open + counts.cancelled;
  const bar = h("progress", { className: state, max: all || 1, value: all ? closed : 1, ariaLabel: "Progress" });
  return span("progress", bar, closed < all && `${number(closed)} of `, count(all, "step"));
}

export function setbacks({ counts, stops, waiting_on, waiting = [] }: Trace): Child[] {
  return [
    counts.failed > 0 && link("dead-letters", {}, span("bad", `${number(counts.failed)} failed`)),
    ...Object.entries(stops).map(([reason, total]) =>
      h("span", { className: "warn", title: explainStop(reason) }, `${number(total)} ${stopWords(reason).short}`),
    ),
    ...waiting.map(({ actor, message, until }) => span("warn", `${actor} waits, and goes on `, time(until), `: ${message}`)),
    counts.handed_off > 0 && span("", `${number(counts.handed_off)} handed off`),
    counts.shared > 0 && span("", `${number(counts.shared)} shared`),
    waiting_on[0] !== undefined && link("trace", { id: waiting_on[0] }, `waits for ${count(waiting_on.length, "trace")}`),
  ];
}

/** The trace whose id starts with the text, as the console shows ids. */
async function traceNamed(text: string): Promise<Trace | undefined> {
  if (!/^[0-9a-f]{8,}$/.test(text)) return undefined;
  const trace = await get<Trace>(path`/traces/${text}`).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
  return trace?.id.startsWith(text) ? trace : undefined;
}

export function tracesView(view: View): void {
  const keys = [...Object.keys(FILTERS), "root"];
  const form = filters(view, FILTERS);
  const ofRoot = div("facts filters");
  const showRoot = (): void => {
    const root = view.parameter("root");
    ofRoot.hidden = !root;
    ofRoot.replaceChildren(...(root ? ["Only the traces of", documentLink(root), link("traces", {}, "Show all")] : []));
  };
  showRoot();
  view.follow(["root"], showRoot);
  form.addEventListener("change", () => view.parameter("q") && view.set({ root: "" }, "replace"));
  let welcome: HTMLElement | undefined;
  const load: Pages<Row> = async (position) => {
    const { q = "", state, root = "" } = view.pick(keys);
    const named = await traceNamed(q);
    const { items, next } = named
      ? { items: !state || named.state === state ? [named] : [], next: null }
      : await getPage<Trace>("/traces", { q, state: state ?? "", root: q ? "" : root, ...position });
    return { next, items: await Promise.all(items.map(async (trace) => ({ ...trace, subject: await subjectOf(trace) }))) };
  };
  const empty = (): Child => {
    if (keys.some((key) => view.parameter(key)))
      return emptyState("traces", "No trace matches", "A word must be whole, or end with *.");
    const invitation = h(
      "p",
      {},
      "Give Starflow one thing to start from. Actors derive more from it, and you watch the graph grow.",
    );
    return (welcome ??= div("welcome", h("h2", {}, "Nothing has run yet"), invitation, starters(view)));
  };
  const rows = table<Row>(
    ({ id }) => id,
    [
      [
        "Root",
        ({ id, subject }) => span("type", dot(subject.dtype), link("trace", { id }, subject.label), span("muted", subject.actor)),
        "wide",
      ],
      ["State", ({ state }) => badge(state)],
      ["Progress", progress],
      ["Derived", ({ counts }) => number(counts.new), "number"],
      ["Stops and failures", (trace) => div("lines", ...setbacks(trace))],
      ["Started", ({ started }) => time(started)],
    ],
  );
  view.root.append(
    heading("Traces", "Each is all the work that follows from one document or target."),
    form,
    ofRoot,
    new LiveList(view, keys, { load, rows, empty }).element,
  );
}
