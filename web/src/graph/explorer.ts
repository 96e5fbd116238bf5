// The canvas with its list and inspector, and how much of a large graph they show.
import type { Trace } from "../api/types";
import { div, h, update } from "../ui/dom";
import { number } from "../ui/format";
import { address, type View } from "../ui/view";
import { Canvas } from "./canvas";
import { inspector } from "./inspector";
import { type Graph, readGraph } from "./model";
import { NodeList } from "./node-list";
import { legend, viewControls } from "./overlays";

/** How many nodes are drawn at first, and added by each request for more. */
const PART = 2000;
const UNFOLDED = 500;
/** A node comes with relations, and more is read than drawn so that the part drawn is connected. */
const RECORDS_PER_NODE = 5;

export class Explorer {
  private readonly canvas: Canvas;
  private readonly list = new NodeList((id) => this.jumpTo(id));
  private readonly legend = h("div", { className: "legend", role: "group", ariaLabel: "Legend" });
  private readonly part = h("div", { className: "part", role: "status" });
  private readonly side = h("aside", {}, this.list.element);
  private graph?: Graph;
  private limit = PART;
  private chosen: string;
  /** What the graph was last read for, and what the inspector shows. */
  private read = "";
  private inspected = "";

  constructor(private readonly view: View, private readonly refresh: () => void) {
    const ariaLabel = "The graph. Arrow keys move it, + and - zoom, 0 fits. Its nodes are also in a list.";
    const surface = h("div", { className: "canvas", tabIndex: 0, role: "application", ariaLabel });
    const stage = div("stage", surface, this.part, this.legend);
    view.root.append(div("explorer", stage, this.side));
    this.canvas = new Canvas(surface, view.signal, (id) => this.choose(id));
    stage.append(viewControls(this.canvas, surface));
    this.chosen = view.parameter("node");
    this.side.onkeydown = (event) => {
      if (event.key === "Escape" && this.chosen) this.jumpTo("");
    };
  }

  async show(trace: Trace): Promise<void> {
    const state = JSON.stringify([trace, this.limit]);
    // Shared work goes on without a change in the trace that waits for it.
    if (state === this.read && trace.waiting_on.length === 0) return;
    // A canvas does not redraw its text when a font arrives.
    const [graph] = await Promise.all([readGraph(trace, RECORDS_PER_NODE * this.limit), document.fonts.load("12px Inter")]);
    if (this.view.signal.aborted) return;
    this.read = state;
    this.graph = graph;
    this.draw(graph, this.limit - this.canvas.drawn.size);
    this.list.show(graph);
    update(this.legend, ...legend(graph));
    this.inspect(graph);
  }

  private draw(graph: Graph, room: number, from?: string): void {
    this.canvas.draw(graph, room, from);
    const shown = this.canvas.drawn.size;
    const partial = graph.cut || shown < graph.nodes.size;
    const onclick = (): void => {
      this.limit = this.canvas.drawn.size + PART;
      this.refresh();
    };
    update(
      this.part,
      partial && `Showing ${number(shown)} of ${graph.cut ? "at least " : ""}${number(graph.nodes.size)} nodes.`,
      partial && h("button", { onclick }, "Show more"),
    );
  }

  private choose(id: string): void {
    if (!this.graph) return;
    this.chosen = id;
    history.replaceState(null, "", address("trace", { id: this.view.parameter("id"), node: id }));
    const node = this.graph.nodes.get(id);
    if (node && this.canvas.drawn.has(id) && this.canvas.folded(node) > 0) this.draw(this.graph, UNFOLDED, id);
    this.inspect(this.graph);
  }

  /** Chooses from the side panel, so the canvas and the focus have to follow. */
  private jumpTo(id: string): void {
    const before = this.chosen;
    this.choose(id);
    this.canvas.reveal(id);
    if (id) this.side.querySelector<HTMLElement>(".inspector")?.focus();
    else this.list.focus(before);
  }

  private inspect(graph: Graph): void {
    this.canvas.highlight(this.chosen);
    const node = graph.nodes.get(this.chosen);
    const state = node ? JSON.stringify([node.id, node.mark, node.links.length]) : "";
    const inUse = this.side.matches(":focus-within") && this.inspected.startsWith(`[${JSON.stringify(this.chosen)},`);
    if (state === this.inspected || inUse) return;
    this.inspected = state;
    this.side.replaceChildren(node ? inspector(graph, node, (id) => this.jumpTo(id)) : this.list.element);
    this.side.scrollTop = 0;
  }
}
