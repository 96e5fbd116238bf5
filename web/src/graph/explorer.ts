// The one graph view: a canvas with its list and inspector, showing what the address names.
import type { Trace } from "../api/types";
import { forgetNames } from "../document/labels";
import { action, attempt } from "../ui/actions";
import { link } from "../ui/address";
import { type Child, div, h, span, update } from "../ui/dom";
import { count, number } from "../ui/format";
import { badge, emptyState } from "../ui/parts";
import type { View } from "../ui/view";
import { Selection } from "../work/selection";
import { Canvas } from "./canvas";
import { Inspector, type NodeActions } from "./inspector";
import { assemble, type GraphNode } from "./model";
import { NodeList } from "./node-list";
import { legend, viewControls } from "./overlays";
import { PieceReader, type Reading } from "./pieces";
import { SelectionBar } from "./selection-bar";
import { Workspace } from "./workspace";

/** How many nodes are drawn at first, and added by each request for more. */
const PART = 2000;
const UNFOLDED = 500;

/** How the actors that the user has run from here are doing. */
function runs(traces: Trace[]): Child {
  const told =
    traces.find(({ state }) => state === "running") ?? traces.filter(({ state }) => state !== "complete").at(-1) ?? traces.at(-1);
  const found = traces.reduce((all, { counts }) => all + counts.new, 0);
  return (
    told &&
    span(
      "type",
      badge(told.state),
      link("trace", { id: told.id }, `${count(traces.length, "run")}, ${count(found, "new document")}`),
    )
  );
}

export class Explorer {
  private readonly workspace: Workspace;
  private readonly reader = new PieceReader();
  private readonly canvas: Canvas;
  private readonly selection = new Selection(() => this.highlight());
  private readonly bar: SelectionBar;
  private readonly list = new NodeList(this.selection, (id) => this.jumpTo(id));
  private readonly legend = h("div", { className: "legend", role: "group", ariaLabel: "Legend" });
  private readonly part = h("div", { className: "part", role: "status" });
  private readonly invitation = emptyState(
    "explore",
    "Start from any document",
    "Find one with the box in the list of nodes, or choose Explore on a search.",
  );
  private readonly side = h("aside", {}, this.list.element);
  private inspector?: Inspector;
  private reading: Reading = { pieces: [], missing: 0, running: 0, others: [] };
  private graph = assemble([], new Set());
  private hidden = "";
  private limit = PART;
  /** What the canvas is to show once it is drawn: a node, or with `true` all that is new. */
  private wantsToSee?: string | true;

  private readonly actions: NodeActions = {
    open: (id) => this.jumpTo(id),
    expand: (ids, kind) => this.grow(() => this.workspace.expand(ids, kind)),
    started: (traces) => this.grow(() => this.workspace.add("trace", traces)),
    changed: () => this.reload(),
    hide: (ids) => {
      this.workspace.add("hide", ids);
      if (ids.includes(this.workspace.node())) this.workspace.openNode("");
    },
  };

  /** `refresh` must lead to a call of `show`. */
  constructor(
    private readonly view: View,
    private readonly refresh: () => void,
  ) {
    this.workspace = new Workspace(view, { parts: refresh, node: () => this.inspect() });
    this.bar = new SelectionBar(
      this.selection,
      () => this.selection.ids().filter((id) => this.graph.nodes.get(id)?.dtype),
      this.workspace,
      this.actions,
    );
    const ariaLabel = "The graph. Arrow keys move it, + and - zoom, 0 fits. Its nodes are also in a list.";
    const surface = h("div", { className: "canvas", tabIndex: 0, role: "application", ariaLabel });
    const stage = div("stage", surface, this.invitation, div("overlays", this.bar.element, this.part), this.legend);
    this.invitation.hidden = true;
    view.root.classList.add("full");
    view.root.append(div("explorer", stage, this.side));
    this.canvas = new Canvas(surface, view.signal, {
      open: (id) => this.workspace.openNode(id),
      expand: (id) => attempt(surface, () => this.actions.expand([id])),
      toggle: (id) => this.selection.set([id], !this.selection.has(id)),
      select: (ids) => this.selection.set(ids, true),
    });
    stage.append(viewControls(this.canvas, surface));
    const closeNode = ({ key, repeat }: KeyboardEvent): void => {
      if (key === "Escape" && !repeat && !document.querySelector("dialog")) this.workspace.openNode("");
    };
    addEventListener("keydown", closeNode, { signal: view.signal });
    this.inspect();
  }

  /** Returns whether a trace in it still runs. */
  async show(own?: Trace): Promise<boolean> {
    // A canvas does not redraw its text when a font arrives.
    const [reading] = await Promise.all([this.reader.read(this.workspace, own, this.limit), document.fonts.load("12px Inter")]);
    if (this.view.signal.aborted) return false;
    const before = this.reading.pieces;
    const hidden = this.workspace.all("hide");
    this.reading = reading;
    if (
      this.hidden !== JSON.stringify(hidden) ||
      before.length !== reading.pieces.length ||
      reading.pieces.some((piece, at) => piece !== before[at])
    ) {
      this.hidden = JSON.stringify(hidden);
      this.graph = assemble(reading.pieces, new Set(hidden));
      this.draw(before.length === 0);
    }
    this.describe();
    return reading.running > 0;
  }

  /** How many outputs the view's own trace did not keep. */
  leftOut(): number {
    return (this.reading.pieces[0]?.leftOut ?? []).reduce((all, step) => all + step.count, 0);
  }

  /** For when the store has changed in a way that no trace tells. */
  reload(): void {
    forgetNames();
    this.reader.forget();
    this.refresh();
    this.inspector?.refresh();
  }

  private grow(change: () => void): void {
    this.wantsToSee = true;
    change();
  }

  private draw(isFirst: boolean): void {
    const { graph, canvas, wantsToSee } = this;
    const node = this.workspace.node();
    canvas.draw(graph, this.limit, [...graph.pinned, node]);
    if (typeof wantsToSee === "string") canvas.centre(wantsToSee);
    else if (isFirst && !canvas.isSmall()) canvas.centre(node);
    else if (wantsToSee && canvas.drawn.size < UNFOLDED) canvas.fit();
    this.wantsToSee = undefined;
    this.list.show(graph);
    update(this.legend, ...legend(graph));
    this.invitation.hidden = graph.nodes.size > 0;
    this.selection.set(
      this.selection.ids().filter((id) => !graph.nodes.has(id)),
      false,
    );
    if (!isFirst) this.inspector?.refresh();
  }

  private describe(): void {
    const { graph, reading } = this;
    const shown = this.canvas.drawn.size;
    const hidden = this.workspace.all("hide");
    const unexplored = (): GraphNode[] => [...this.graph.nodes.values()].filter((node) => node.unread > 0);
    const unread = unexplored();
    const further = (): void => this.grow(() => this.workspace.expandFurther(unexplored().map(({ id }) => id)));
    const more = (): void => {
      this.limit = this.canvas.drawn.size + PART;
      this.refresh();
    };
    update(
      this.part,
      (graph.cut || shown < graph.nodes.size) &&
        span(
          "type",
          `Showing ${number(shown)} of ${graph.cut ? "at least " : ""}${number(graph.nodes.size)} nodes.`,
          action("Show more", more),
        ),
      unread.length > 0 &&
        span(
          "type",
          `${count(
            unread.reduce((all, node) => all + node.unread, 0),
            "more neighbour",
          )}.`,
          action("Expand further", further),
        ),
      hidden.length > 0 &&
        action(`Show ${number(hidden.length)} hidden`, () => this.workspace.remove("hide", this.workspace.all("hide"))),
      runs(reading.others),
      reading.missing > 0 && span("muted", "Some of what this address names is no longer stored."),
    );
  }

  /** Opens a node from the side, so the canvas and the focus have to follow. What is not in the graph is added. */
  private jumpTo(id: string): void {
    this.workspace.openNode(id);
    if (!id) return;
    this.inspector?.element.focus({ preventScroll: true });
    if (this.graph.nodes.has(id)) this.canvas.centre(id);
    else {
      this.wantsToSee = this.canvas.isSmall() || id;
      this.workspace.remove("hide", [id]);
      this.workspace.add("doc", [id]);
    }
  }

  private inspect(): void {
    const id = this.workspace.node();
    const before = this.inspector;
    const hadFocus = this.side.matches(":focus-within") || document.activeElement === document.body;
    before?.close();
    this.inspector = id ? new Inspector(this.view, id, this.actions) : undefined;
    // The list stays below it, and so keeps its place.
    this.list.element.inert = id !== "";
    if (this.inspector) this.side.append(this.inspector.element);
    else if (before && hadFocus) this.list.focus(before.id);
    // On a narrow screen it lies below the graph.
    if (id) this.side.scrollIntoView({ block: "nearest" });
    if (this.graph.nodes.has(id)) {
      if (!this.canvas.drawn.has(id)) this.canvas.draw(this.graph, 0, [id]);
      else this.canvas.unfold(this.graph, id, UNFOLDED);
      this.describe();
    }
    this.highlight();
  }

  private highlight(): void {
    this.canvas.highlight(this.workspace.node(), this.selection.ids());
    this.inspector?.showSetbacks(this.reading.pieces);
    this.selection.tick(this.list.element);
    this.bar.update();
  }
}
