// The chosen node, beside the graph.
import { get, getDocument, isNotFound, path } from "../api/client";
import type { Why } from "../api/types";
import { fieldList } from "../document/fields";
import { relationList } from "../document/relations";
import { runActorForm } from "../document/targets";
import { notRun, whyChains } from "../document/why";
import { div, h } from "../ui/dom";
import { messageOf } from "../ui/format";
import { note, section, typeTag } from "../ui/parts";
import { link } from "../ui/view";
import type { Graph, GraphNode } from "./model";
import { nodeButton } from "./node-list";

export function inspector(graph: Graph, node: GraphNode, choose: (id: string) => void): HTMLElement {
  const { id } = node;
  const neighbour = (other: string): HTMLElement => nodeButton(graph.nodes.get(other) ?? node, choose);
  const relations = section("Relations", ...relationList(id, node.links, neighbour));
  const body = div("stack", note("Loading…"));
  const load = async (): Promise<HTMLElement> => {
    const [doc, why] = await Promise.all([getDocument(id), get<Why>(path`/document/${id}/why`)]);
    return div(
      "stack",
      ...notRun(why.not_run),
      section("Fields", fieldList(doc)),
      section("Why it is here", ...whyChains(why)),
      relations,
      section("Run an actor on this", runActorForm(doc)),
    );
  };
  void load()
    .catch((error: unknown) =>
      div("stack", note(isNotFound(error) ? "It is not stored: it may be transient, or deleted." : messageOf(error)), relations),
    )
    .then((loaded) => body.replaceWith(loaded));

  const back = h("button", { className: "quiet", onclick: () => choose("") }, "← All nodes");
  return h(
    "div",
    { className: "stack inspector", tabIndex: -1 },
    div("spread", back, link("document", { id }, "Open document")),
    div("titles", node.dtype && typeTag(node.dtype), h("h3", {}, node.label)),
    body,
  );
}
