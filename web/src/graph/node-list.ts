// The graph's nodes as a list, for the keyboard and for finding one by name.
import { div, h, span, update, updateRows } from "../ui/dom";
import { number } from "../ui/format";
import { dot, note } from "../ui/parts";
import { type Graph, type GraphNode, MARKS } from "./model";

const MOST_LISTED = 100;

export function nodeButton(node: GraphNode, choose: (id: string) => void): HTMLElement {
  const mark = node.mark && h("span", { className: `mark ${node.mark}`, role: "img", ariaLabel: node.mark });
  return h("button", { className: "node", title: node.id, onclick: () => choose(node.id) }, dot(node.dtype), span("name", node.label), mark);
}

export class NodeList {
  private readonly search = h("input", { type: "search", placeholder: "Name, type, failed, stopped", ariaLabel: "Find a node" });
  private readonly list = h("ul", { className: "nodes" });
  private readonly rest = note();
  readonly element = div("node-list", h("h2", {}, "Nodes"), this.search, this.list, this.rest);
  private nodes: GraphNode[] = [];

  constructor(private readonly choose: (id: string) => void) {
    this.search.oninput = () => this.render();
    this.element.onkeydown = (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      const stops = [this.search, ...this.list.querySelectorAll("button")];
      const at = stops.findIndex((stop) => stop === event.target);
      stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    };
  }

  show(graph: Graph): void {
    const rank = ({ mark }: GraphNode): number => (mark === "failed" || mark === "stopped" ? MARKS.indexOf(mark) : MARKS.length);
    this.nodes = [...graph.nodes.values()].sort((one, other) => rank(one) - rank(other));
    this.render();
  }

  focus(id: string): void {
    ([...this.list.querySelectorAll("button")].find((button) => button.title === id) ?? this.search).focus();
  }

  private render(): void {
    const wanted = this.search.value.toLowerCase();
    const found = this.nodes.filter(({ id, label, dtype, mark = "" }) =>
      `${label} ${id} ${dtype} ${mark}`.toLowerCase().includes(wanted),
    );
    const focused = this.list.querySelector<HTMLElement>(":focus")?.title;
    updateRows(this.list, "li", found.slice(0, MOST_LISTED).map((node) => [node.id, [nodeButton(node, this.choose)]]));
    if (focused !== undefined) this.focus(focused);
    const unlisted = found.length - MOST_LISTED;
    update(this.rest, found.length === 0 && "No node matches.", unlisted > 0 && `${number(unlisted)} more: type to narrow the list.`);
  }
}
