// Draws a graph with Cytoscape, adding to what is already there.
import cytoscape, { type Core, type ElementDefinition } from "cytoscape";
import { colourOf } from "../document/colours";
import { number, shorten } from "../ui/format";
import { grow, growTo, type Sprout } from "./growth";
import { Layout } from "./layout";
import { type Graph, type GraphNode, otherEnd } from "./model";
import { graphStyle } from "./style";

const SMALL = 80;
const LARGE = 400;
const MOST_NAMED_EDGES = 16;
const MARGIN = 28;
const CLOSEST_FIT = 1.2;

// Nodes and edges share one space of ids.
const nodeKey = (id: string): string => `n${id}`;

export interface Gestures {
  /** With an empty id, the background was clicked. */
  open: (id: string) => void;
  expand: (id: string) => void;
  toggle: (id: string) => void;
  select: (ids: string[]) => void;
}

function idOf({ target }: cytoscape.EventObject): string {
  return (target as cytoscape.NodeSingular).id().slice(1);
}

export class Canvas {
  readonly drawn = new Set<string>();
  private readonly layout = new Layout();
  private readonly cy: Core;
  private large = false;
  /** Whether the picture is fitted as it grows, which it is until the user moves it. */
  private following = true;

  constructor(container: HTMLElement, signal: AbortSignal, gestures: Gestures) {
    this.cy = cytoscape({
      container,
      style: graphStyle(false),
      minZoom: 0.02,
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: true,
      textureOnViewport: true,
    });
    this.cy.on("tap", (event) => {
      const { shiftKey, ctrlKey, metaKey } = event.originalEvent;
      if (event.target === this.cy) gestures.open("");
      else (shiftKey || ctrlKey || metaKey ? gestures.toggle : gestures.open)(idOf(event));
    });
    this.cy.on("dbltap", "node", (event) => gestures.expand(idOf(event)));
    // Each node in a box comes by itself.
    const boxed: string[] = [];
    this.cy.on("box", "node", (event) => {
      if (boxed.push(idOf(event)) === 1) queueMicrotask(() => gestures.select(boxed.splice(0)));
    });
    this.cy.on("dragpan scrollzoom pinchzoom drag", () => (this.following = false));
    this.cy.on("resize", () => this.follow());
    addEventListener("themechange", () => this.cy.style(graphStyle(this.large)), { signal });
    signal.addEventListener("abort", () => this.cy.destroy());
  }

  /** Brings what is drawn up to date, with all of `wanted`, and adds others until there are `most`. */
  draw(graph: Graph, most: number, wanted: string[]): void {
    for (const id of this.drawn) if (!graph.nodes.has(id)) this.drawn.delete(id);
    const added = this.plant(grow(graph, this.drawn, most - this.drawn.size)) + this.plant(growTo(graph, this.drawn, wanted));
    this.paint(graph, added > 0);
  }

  /** Adds at most `room` nodes beyond one. */
  unfold(graph: Graph, id: string, room: number): void {
    if (this.drawn.has(id) && this.plant(grow(graph, this.drawn, room, id)) > 0) this.paint(graph, true);
  }

  private plant(sprouts: Sprout[]): number {
    this.layout.add(sprouts);
    for (const { id } of sprouts) this.drawn.add(id);
    return sprouts.length;
  }

  private paint(graph: Graph, hasGrown: boolean): void {
    if (!this.large && this.drawn.size > LARGE) this.cy.style(graphStyle((this.large = true)));

    const added: ElementDefinition[] = [];
    this.cy.batch(() => {
      for (const id of this.drawn) {
        const node = graph.nodes.get(id);
        if (!node) continue;
        const data = this.looks(node, graph.roots.has(id));
        const present = this.cy.getElementById(nodeKey(id));
        const { x = 0, y = 0 } = this.layout.places.get(id) ?? {};
        if (present.empty()) added.push({ data: { ...data, id: nodeKey(id) }, position: { x, y } });
        else if (Object.entries(data).some(([key, value]) => present.data(key) !== value)) present.data(data);
      }
      this.cy
        .nodes()
        .filter((node) => !this.drawn.has(node.id().slice(1)))
        .remove();
      this.cy
        .edges()
        .filter((edge) => !graph.edges.has(edge.id()))
        .remove();
      for (const [id, { source, target, predicate }] of graph.edges) {
        if (!this.drawn.has(source) || !this.drawn.has(target) || this.cy.hasElementWithId(id)) continue;
        added.push({ data: { id, source: nodeKey(source), target: nodeKey(target), label: shorten(predicate ?? "", 24) } });
      }
      this.cy.add(added);
    });
    if (hasGrown) this.follow();
  }

  /** How many of its neighbours are not drawn. */
  private folded(node: GraphNode): number {
    return new Set(node.links.map((link) => otherEnd(link, node.id)).filter((id) => !this.drawn.has(id))).size;
  }

  highlight(id: string, selected: string[]): void {
    this.cy.elements(".chosen, .named, .picked").removeClass("chosen named picked");
    for (const each of selected) this.cy.getElementById(nodeKey(each)).addClass("picked");
    const node = this.cy.getElementById(nodeKey(id));
    const edges = node.connectedEdges();
    node.union(edges).addClass("chosen");
    if (edges.length <= MOST_NAMED_EDGES) edges.addClass("named");
    if (this.cy.edges().length <= MOST_NAMED_EDGES) this.cy.edges().addClass("named");
  }

  /** Puts a node in the middle, close enough to read. */
  centre(id: string): void {
    const node = this.cy.getElementById(nodeKey(id));
    if (node.empty()) return;
    this.following = false;
    this.cy.zoom(Math.max(this.cy.zoom(), 0.9)).center(node);
  }

  /** Whether all of it can be read at once. */
  isSmall(): boolean {
    return this.drawn.size <= SMALL;
  }

  zoomBy(factor: number): void {
    this.following = false;
    const renderedPosition = { x: this.cy.width() / 2, y: this.cy.height() / 2 };
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition });
  }

  panBy(x: number, y: number): void {
    this.following = false;
    this.cy.panBy({ x, y });
  }

  fit(): void {
    this.following = true;
    this.cy.fit(undefined, MARGIN);
    if (this.cy.zoom() > CLOSEST_FIT) this.cy.zoom(CLOSEST_FIT).center();
  }

  private follow(): void {
    if (this.following) this.fit();
  }

  private looks(node: GraphNode, isRoot: boolean): Record<string, string | number> {
    const folded = this.folded(node) + node.unread;
    const name = shorten(
      node.label
        .slice(0, 100)
        .replace(/^https?:\/\//, "")
        .replace(/\s+/g, " "),
      22,
    );
    return {
      label: folded > 0 ? `${name} +${number(folded)}` : name,
      colour: colourOf(node.dtype),
      size: isRoot ? 38 : Math.min(34, 13 + 6 * Math.sqrt(node.links.length)),
      mark: node.mark ?? "",
      folded,
    };
  }
}
