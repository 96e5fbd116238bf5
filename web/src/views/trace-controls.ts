import { path, post } from "../api/client";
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

export function canContinue({ state, stops }: Trace): boolean {
  return state === "cancelled" || ["tlp", ...BUDGETS.map(([, , reason]) => reason)].some((reason) => stops[reason]);
}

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
  const submit = (): Promise<unknown> => {
    const raised = inputs
      .map(({ name, input }) => [name, input.valueAsNumber] as const)
      .filter(([name, value]) => value > budgets[name]);
    return post(path`/traces/${id}/continue`, Object.fromEntries(raised), { long: true });
  };
  await openDialog({ title: "Continue this trace", body, verb: "Continue", submit });
}
