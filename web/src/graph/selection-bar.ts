// What can be done with the nodes that are selected.
import { action, notify } from "../ui/actions";
import { h, span, update } from "../ui/dom";
import { number } from "../ui/format";
import type { Selection } from "../work/selection";
import { type Subject, subjectOfIds } from "../work/subject";
import { documentActions } from "../work/toolbar";
import type { NodeActions } from "./inspector";
import { readPath } from "./pieces";
import type { Workspace } from "./workspace";

const MOST_EXPANDED = 100;

export class SelectionBar {
  private readonly chosen = span("chosen");
  private readonly path: HTMLElement;
  readonly element: HTMLElement;

  /** `stored` gives those of the selected that are stored documents. */
  constructor(
    private readonly selection: Selection,
    stored: () => string[],
    workspace: Workspace,
    actions: NodeActions,
  ) {
    function documents(): string[] {
      if (stored().length === 0) throw new Error("None of these is a stored document.");
      return stored();
    }
    function expand(): void {
      if (documents().length > MOST_EXPANDED) throw new Error(`At most ${MOST_EXPANDED} nodes can be expanded at once.`);
      actions.expand(documents());
    }
    async function findPath(): Promise<void> {
      const [from = "", to = ""] = selection.ids();
      const way = (await readPath(from, to)).nodes.map(({ id }) => id);
      if (way.length === 0) throw new Error("No chain of relations joins these two.");
      workspace.remove("hide", way);
      workspace.add("path", [JSON.stringify([from, to])]);
      notify(
        "done",
        way.length === 2 ? "They are related directly." : `The shortest path has ${number(way.length - 1)} relations.`,
      );
    }
    const subject = (): Subject => subjectOfIds(documents());
    this.path = action("Find the path", findPath);
    const buttons = [
      this.path,
      action("Expand", expand),
      ...Object.values(documentActions(subject, actions)),
      action("Hide", () => actions.hide(selection.ids())),
    ];
    this.element = h(
      "div",
      { className: "toolbar selected", role: "group", ariaLabel: "The selected nodes", hidden: true },
      this.chosen,
      ...buttons,
    );
  }

  update(): void {
    const { size } = this.selection;
    this.element.hidden = size === 0;
    this.path.hidden = size !== 2;
    update(this.chosen, h("b", {}, `${number(size)} selected`), this.selection.clearButton());
  }
}
