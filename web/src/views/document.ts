import { get, getDocument, path } from "../api/client";
import type { Why } from "../api/types";
import { fieldList } from "../document/fields";
import { datasetOf, labelOf, linkOf } from "../document/read";
import { findRelations, relationList } from "../document/relations";
import { runActorForm } from "../document/targets";
import { documentLink, notRun, whyChains } from "../document/why";
import { type Child, div, h, span } from "../ui/dom";
import { heading, note, section, typeTag } from "../ui/parts";
import { link, poll, type View } from "../ui/view";

function card(title: string, ...children: Child[]): HTMLElement {
  return div("card padded", section(title, ...children));
}

export function documentView(view: View): void {
  const id = view.parameter("id");
  // Read once, so that it holds still for its reader; polling only repeats a failed attempt.
  let shown = false;
  poll(view, async () => {
    if (shown) return;
    const [doc, why] = await Promise.all([getDocument(id), get<Why>(path`/document/${id}/why`)]);
    const { links, traces, partial } = await findRelations(doc, why);
    const dataset = datasetOf(doc);
    const ends = doc.dtype === "relation" && linkOf(doc);
    const inGraph = traces.slice(0, 10).map((trace) => link("trace", { id: trace, node: id }, `Trace ${trace.slice(0, 8)}`));
    view.root.append(
      heading(labelOf(doc), span("facts", typeTag(doc.dtype), link("documents", { dataset }, `Dataset ${dataset}`), ...inGraph)),
      div(
        "columns",
        div(
          "stack",
          card("Fields", fieldList(doc)),
          ends && card("Its ends", h("p", {}, documentLink(ends.source)), h("p", {}, documentLink(ends.target))),
          card(
            "Relations",
            ...relationList(id, links),
            partial && note("There are too many relations to search, so some that start here may be missing."),
          ),
        ),
        div(
          "stack",
          card("Why it is here", ...whyChains(why)),
          why.not_run.length > 0 && card("Why it went no further", ...notRun(why.not_run)),
          card("Run an actor on this", runActorForm(doc)),
        ),
      ),
    );
    shown = true;
  });
}
