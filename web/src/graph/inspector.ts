// The open node, beside the graph. It follows the document for as long as it is open.
import { isNotFound } from "../api/client";
import type { Doc, Kind } from "../api/types";
import { Panels } from "../document/panels";
import { labelOf } from "../document/read";
import { explainStop } from "../document/stops";
import { notRun } from "../document/why";
import { action } from "../ui/actions";
import { link } from "../ui/address";
import { div, h, Slot, update } from "../ui/dom";
import { count, shorten } from "../ui/format";
import { badge, note, section, typeTag } from "../ui/parts";
import { poll, type View } from "../ui/view";
import { type Afterwards, documentActions } from "../work/toolbar";
import type { LeftOut, Piece } from "./model";
import { nodeButton } from "./node-list";

export interface NodeActions extends Afterwards {
  /** With an empty id, it goes back to the list. */
  open: (id: string) => void;
  expand: (ids: string[], kind?: Kind) => void;
  hide: (ids: string[]) => void;
}

export class Inspector {
  readonly element: HTMLElement;
  readonly refresh: () => void;
  private readonly setbacks = new Slot("panel stack");
  private readonly closing = new AbortController();

  constructor(
    view: View,
    readonly id: string,
    actions: NodeActions,
  ) {
    const expand = (label: string, kind?: Kind): HTMLElement =>
      action(label, () => actions.expand([id], kind), kind ? "quiet" : "");
    const panels = new Panels(
      id,
      { size: 10, neighbour: (named) => nodeButton(named, actions.open), control: (kind) => expand("Expand", kind) },
      actions.changed,
    );
    const title = div("titles", note("Loading…"));
    let name = id;
    const { run, tag, retract } = documentActions(() => ({ name: shorten(name, 60), ids: [id] }), actions);
    const ifStored = [expand("Expand all"), run, tag, retract];
    const tools = h(
      "div",
      { className: "tools", hidden: true },
      ...ifStored,
      action("Hide", () => actions.hide([id])),
    );
    const relations = section("Relations", panels.relations.element);
    const body = h(
      "div",
      { className: "stack", hidden: true },
      panels.retracted.element,
      this.setbacks.element,
      panels.notRun.element,
      panels.tags.element,
      relations,
      section("Fields", panels.fields.element),
      section("Why it is here", panels.why.element),
      section("Sightings", panels.sightings.element),
    );
    const back = h("button", { className: "quiet", onclick: () => actions.open("") }, "← All nodes");
    this.element = h(
      "div",
      { className: "stack inspector", tabIndex: -1 },
      div("spread", back, link("document", { id }, "Open document")),
      title,
      tools,
      body,
    );

    function found(doc?: Doc, isKnown = true): void {
      name = doc ? labelOf(doc) : id;
      update(
        title,
        doc && typeTag(doc.dtype),
        h("h3", {}, name),
        !isKnown && note("It is not stored: it may be transient, or deleted, or only named by a relation."),
      );
      for (const part of [...ifStored, relations]) part.hidden = !doc;
      body.hidden = !isKnown;
      tools.hidden = false;
    }
    const missing = (error: unknown): void => {
      if (!isNotFound(error)) throw error;
      found(undefined, false);
    };
    view.signal.addEventListener("abort", () => this.closing.abort(), { signal: this.closing.signal });
    this.refresh = poll(view, () => panels.refresh(found).catch(missing), this.closing.signal);
  }

  /** Only a trace's steps tell of these. */
  showSetbacks(pieces: Piece[]): void {
    const isOwn = ({ id }: { id: string }): boolean => id === this.id;
    const cut = pieces.flatMap(({ leftOut = [] }) => leftOut).filter(isOwn);
    const failed = pieces.flatMap(({ failures = [] }) => failures).filter(isOwn);
    const line = (step: LeftOut): HTMLElement =>
      div(
        "not-run",
        h("b", {}, step.actor),
        badge(`${count(step.count, "output")} left out`, "truncated"),
        note(explainStop("fanout")),
      );
    this.setbacks.show([cut, failed], () => [...notRun(failed), ...cut.map(line)]);
  }

  close(): void {
    this.closing.abort();
    this.element.remove();
  }
}
