// The graph's nodes as a list, for the keyboard and for finding one by name, there or in the store.
import { getPage, isRefusal } from "../api/client";
import type { Doc } from "../api/types";
import { nameOf } from "../document/labels";
import { action } from "../ui/actions";
import { div, h, span, update, updateRows } from "../ui/dom";
import { messageOf, number } from "../ui/format";
import { dot, note, section } from "../ui/parts";
import type { Selection } from "../work/selection";
import { type Graph, type GraphNode, MARKS } from "./model";

type Listed = Omit<GraphNode, "links" | "unread">;

const MOST_LISTED = 100;
const MOST_OFFERED = 20;
const TYPING_MS = 300;

export function nodeButton(node: Listed, choose: (id: string) => void): HTMLElement {
  const mark = node.mark && h("span", { className: `mark ${node.mark}`, role: "img", ariaLabel: node.mark });
  return h(
    "button",
    { className: "node", title: node.id, onclick: () => choose(node.id) },
    dot(node.dtype),
    span("name", node.label),
    mark,
  );
}

export class NodeList {
  private readonly search = h("input", {
    type: "search",
    name: "node",
    placeholder: "Find a node, or a document to add",
    ariaLabel: "Find a node",
  });
  private readonly list = h("ul", { className: "nodes" });
  private readonly rest = note();
  private readonly offers = h("ul", { className: "offers" });
  private readonly inStore = section("Add from the store", this.offers);
  private readonly all = action(
    "Select all",
    () =>
      this.selection.set(
        this.found().map(({ id }) => id),
        true,
      ),
    "quiet",
  );
  readonly element = div(
    "node-list",
    div("spread", h("h2", {}, "Nodes"), this.all),
    this.search,
    this.list,
    this.rest,
    this.inStore,
  );
  private nodes: GraphNode[] = [];
  private offered: Listed[] = [];
  private problem = "";

  constructor(
    private readonly selection: Selection,
    private readonly choose: (id: string) => void,
  ) {
    let typing: number | undefined;
    this.search.oninput = () => {
      this.offered = [];
      this.problem = "";
      this.render();
      clearTimeout(typing);
      typing = setTimeout(() => void this.askStore(), TYPING_MS);
    };
    this.element.onkeydown = (event) => {
      const stops = [this.search, ...this.element.querySelectorAll<HTMLElement>("button.node")];
      if (event.key === "Enter" && event.target === this.search) stops[1]?.click();
      else if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      const at = stops.findIndex((stop) => stop === event.target || stop.previousSibling === event.target);
      if (event.key !== "Enter") stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    };
    this.render();
  }

  show(graph: Graph): void {
    const rank = ({ mark }: GraphNode): number => (mark === "failed" || mark === "stopped" ? MARKS.indexOf(mark) : MARKS.length);
    this.nodes = [...graph.nodes.values()].sort((one, other) => rank(one) - rank(other));
    this.render();
  }

  focus(id: string): void {
    ([...this.list.querySelectorAll("button")].find((button) => button.title === id) ?? this.search).focus({
      preventScroll: true,
    });
  }

  private found(): GraphNode[] {
    const wanted = this.search.value.trim().toLowerCase();
    const offered = new Set(this.offered.map(({ id }) => id));
    const found = this.nodes.filter(
      ({ id, label, dtype, mark = "" }) => offered.has(id) || `${label} ${id} ${dtype} ${mark}`.toLowerCase().includes(wanted),
    );
    const isExact = ({ id, label }: GraphNode): number => Number(id === wanted || label.toLowerCase() === wanted);
    return wanted ? found.sort((one, other) => isExact(other) - isExact(one)) : found;
  }

  private async askStore(): Promise<void> {
    const typed = this.search.value;
    if (!typed.trim()) return;
    const { items } = await getPage<Doc>("/documents", { q: typed.trim(), limit: String(MOST_OFFERED) }).catch(
      (error: unknown) => {
        // What is half typed is often no query.
        if (!isRefusal(error)) this.problem = messageOf(error);
        return { items: [] };
      },
    );
    if (typed !== this.search.value) return;
    this.offered = items.filter(({ dtype }) => dtype !== "relation").map((doc) => nameOf(doc._id, doc));
    this.render();
  }

  private render(): void {
    const found = this.found();
    const focused = this.list.querySelector<HTMLElement>("button:focus")?.title;
    const row = (node: GraphNode): [string, HTMLElement[]] => [
      node.id,
      [this.selection.checkbox(node.id, node.label), nodeButton(node, this.choose)],
    ];
    updateRows(this.list, "li", found.slice(0, MOST_LISTED).map(row));
    if (focused !== undefined) this.focus(focused);
    const listed = new Set(found.map(({ id }) => id));
    const others = this.offered.filter(({ id }) => !listed.has(id));
    updateRows(
      this.offers,
      "li",
      others.map((node) => [node.id, [nodeButton(node, this.choose)]]),
    );
    this.inStore.hidden = others.length === 0;
    this.all.hidden = found.length === 0;
    const unlisted = found.length - MOST_LISTED;
    update(
      this.rest,
      found.length === 0 && this.search.value && "No node matches. ",
      this.problem,
      unlisted > 0 && `${number(unlisted)} more: type to narrow the list.`,
    );
  }
}
