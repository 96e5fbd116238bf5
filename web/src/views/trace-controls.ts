import { path, post, request, withQuery } from "../api/client";
import type { Budget, Trace } from "../api/types";
import { openDialog } from "../ui/dialog";
import { div, field, h } from "../ui/dom";

/** Each budget, its name, and the reason of the stops that it causes. */
const BUDGETS: [Budget, string, string][] = [
  ["max_depth", "Depth", "depth"],
  ["max_hops", "Hops", "hops"],
  ["max_documents", "Documents", "documents"],
  ["max_fanout", "Outputs of a step", "fanout"],
];

const FORMATS = { jsonl: "JSON Lines", csv: "CSV, for a spreadsheet", graphml: "GraphML, for Gephi", dot: "DOT, for Graphviz" };

export async function continueTrace({ id, budgets, stops }: Trace): Promise<void> {
  const inputs = BUDGETS.map(([name, label, reason]) => {
    const value = String(stops[reason] ? 2 * Math.max(budgets[name], 1) : budgets[name]);
    const input = h("input", { type: "number", name, value, min: String(budgets[name]), required: true });
    return { name, input, element: field(label, input) };
  });
  const body = [
    h("p", {}, "Stopped and cancelled steps are tried again under these budgets. Any that ran out is doubled."),
    div("pairs", ...inputs.map(({ element }) => element)),
  ];
  if (!(await openDialog("Continue this trace", body, "Continue"))) return;
  const raised = inputs.map(({ name, input }) => [name, input.valueAsNumber] as const).filter(([name, value]) => value > budgets[name]);
  await post(path`/traces/${id}/continue`, JSON.stringify(Object.fromEntries(raised)));
}

/** A plain link could not carry the API key. */
export async function exportTrace(trace: string): Promise<void> {
  const select = h("select", { name: "format" }, ...Object.entries(FORMATS).map(([format, name]) => new Option(name, format)));
  if (!(await openDialog("Export this trace", [field("Format", select)], "Download"))) return;
  const response = await request("GET", withQuery("/export", { format: select.value, trace }));
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `trace-${trace}.${select.value}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
