import type { Why } from "../api/types";
import { type Child, div, h, span } from "../ui/dom";
import { asText, count } from "../ui/format";
import { badge, dot, note } from "../ui/parts";
import { link } from "../ui/view";
import { lookUp } from "./labels";

const OPEN_CHAINS = 2;

/** A link to a document, which shows its id until its name is known. */
export function documentLink(id: string): HTMLElement {
  const anchor = link("document", { id }, id);
  const element = span("type", dot(""), anchor);
  void lookUp(id).then(({ label, dtype }) => {
    anchor.textContent = label;
    element.firstChild?.replaceWith(dot(dtype));
  });
  return element;
}

function chainList({ root_id, missing, links }: Why["chains"][number]): HTMLElement {
  const steps = links.map(({ target, predicate, actor }) => {
    const how = [asText(actor ?? ""), predicate].filter(Boolean).join(" · ");
    return h("li", {}, div("how", how), documentLink(target));
  });
  return h("ol", { className: "chain" }, h("li", {}, missing ? span("muted", `${root_id} (not stored)`) : documentLink(root_id)), ...steps);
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
  return entries.map(({ actor, reason, message }) =>
    div(
      "not-run",
      h("b", {}, actor),
      message === undefined ? badge(`not run: ${reason}`, "truncated") : badge("failed"),
      message && note(message),
    ),
  );
}
