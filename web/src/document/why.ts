import type { Why } from "../api/types";
import { link } from "../ui/address";
import { type Child, div, h, span } from "../ui/dom";
import { asText, count } from "../ui/format";
import { badge, note } from "../ui/parts";
import { documentLink } from "./labels";
import { explainStop } from "./stops";

const OPEN_CHAINS = 2;

function chainList({ root_id, missing, links }: Why["chains"][number]): HTMLElement {
  const steps = links.map(({ target, predicate, actor }) => {
    const how = [asText(actor ?? ""), predicate].filter(Boolean).join(" · ");
    return h("li", {}, div("how", how), documentLink(target));
  });
  return h(
    "ol",
    { className: "chain" },
    h("li", {}, missing ? span("muted", `${root_id} (not stored)`) : documentLink(root_id)),
    ...steps,
  );
}

export function whyChains({ chains, more_chains }: Why): Child[] {
  const derived = chains.filter((chain) => chain.links.length > 0);
  const rest = derived.slice(OPEN_CHAINS);
  const others = h("details", {}, h("summary", {}, count(rest.length, "more chain")));
  others.addEventListener("toggle", () => others.append(...rest.map(chainList)), { once: true });
  return [
    derived.length < chains.length && note("It is a root: it was submitted from outside."),
    ...derived.slice(0, OPEN_CHAINS).map(chainList),
    rest.length > 0 && others,
    more_chains && note("There are more chains than the server lists."),
  ];
}

export function notRun(entries: Why["not_run"]): Child[] {
  return entries.map(({ actor, reason, message, trace_id }) =>
    div(
      "not-run",
      h("b", {}, actor),
      message === undefined ? badge("did not run", "truncated") : badge("failed"),
      message === undefined
        ? trace_id && link("trace", { id: trace_id }, "Its trace")
        : link("dead-letters", { actor }, "Dead letters"),
      note(message ?? explainStop(reason)),
    ),
  );
}
