// What a reading found, and what became of it.
import { link } from "../ui/address";
import { type Child, div, h, span } from "../ui/dom";
import { count, number, shorten, sum } from "../ui/format";
import { note, typeCounts, typeTag } from "../ui/parts";
import { DOCUMENTS, type Reading } from "./reading";

const OUTCOMES: [outcome: string, words: (total: number) => string, tone: string][] = [
  ["stored", (total) => `${number(total)} stored`, "good"],
  ["updated", (total) => `${number(total)} updated`, "good"],
  ["delivered", (total) => `${count(total, "transient")} delivered`, "good"],
  ["duplicate", (total) => `${count(total, "duplicate")}, stored already`, ""],
  ["retracted", (total) => `${number(total)} retracted, and kept out`, "warn"],
  ["conflict", (total) => `${count(total, "conflict")} with what is stored`, "warn"],
  ["over_budget", (total) => `${number(total)} over budget`, "warn"],
  ["deleted", (total) => `${number(total)} deleted, and kept out`, "warn"],
  ["refused", (total) => `${number(total)} refused by the store`, "bad"],
];
const DEAD_LETTERS = ["conflict", "over_budget", "deleted", "refused"];

export function foundIn({ format, found }: Reading): string {
  return count(sum(found), format === DOCUMENTS ? "document" : "indicator");
}

function scrolling(label: string, rows: HTMLElement[]): Child {
  return rows.length > 0 && h("ul", { className: "scrolling", tabIndex: 0, ariaLabel: label }, ...rows);
}

function errorList({ refused, errors }: Reading): Child[] {
  const row = ({ line, msg }: Reading["errors"][number]): HTMLElement =>
    h("li", {}, line > 0 && h("b", {}, `Line ${line}: `), msg);
  return [
    refused > 0 &&
      h(
        "b",
        { className: "problem" },
        `${count(refused, "error")}${refused > errors.length ? `, of which the first ${number(errors.length)} are listed` : ""}`,
      ),
    scrolling("Errors", errors.map(row)),
  ];
}

export function previewOf(reading: Reading): Child[] {
  const { found, indicators = [], skipped = {}, repeats = 0, relations = 0 } = reading;
  const left = Object.entries(skipped).map(([type, total]) => `${number(total)} ${type}`);
  return [
    h(
      "b",
      {},
      sum(found) > 0 ? `Found ${foundIn(reading)}. Nothing is stored yet.` : "Nothing was recognised. Another format may fit.",
    ),
    sum(found) > 0 && typeCounts(found),
    scrolling(
      "Indicators",
      indicators.map(({ dtype, value }) => h("li", { className: "pair" }, typeTag(dtype), span("mono", shorten(value, 300)))),
    ),
    indicators.length > 0 && indicators.length < sum(found) && note(`These are the first ${number(indicators.length)}.`),
    relations > 0 && note(`There are ${count(relations, "relation")} among them.`),
    repeats > 0 && note(`${count(repeats, "value")} came again.`),
    left.length > 0 && note(`Left out, since Starflow has no such type: ${left.join(", ")}.`),
    ...errorList(reading),
  ];
}

export function hasSetbacks({ refused, outcomes }: Reading): boolean {
  return refused > 0 || DEAD_LETTERS.some((outcome) => outcomes[outcome]);
}

export function resultOf(reading: Reading): Child[] {
  const { outcomes, trace_id, source_id } = reading;
  const letters = DEAD_LETTERS.reduce((all, outcome) => all + (outcomes[outcome] ?? 0), 0);
  const counted = OUTCOMES.filter(([outcome]) => outcomes[outcome] ?? outcome === "stored");
  return [
    div("facts outcomes", ...counted.map(([outcome, words, tone]) => h("b", { className: tone }, words(outcomes[outcome] ?? 0)))),
    ...errorList(reading),
    div(
      "facts",
      trace_id ? link("trace", { id: trace_id }, "See the trace") : link("traces", {}, "See the traces"),
      source_id ? link("document", { id: source_id }, "See the documents") : link("documents", {}, "See the documents"),
      letters > 0 && link("dead-letters", {}, count(letters, "dead letter")),
    ),
  ];
}
