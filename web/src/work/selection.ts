// The documents that the user has ticked, in a list or in the graph.
import { notify } from "../ui/actions";
import { type Child, h } from "../ui/dom";
import { recall } from "../ui/memory";

/** They must fit into one query. */
const MOST_SELECTED = 900;

export class Selection {
  private readonly members = recall("selection", new Set<string>());

  constructor(private readonly changed: () => void) {}

  get size(): number {
    return this.members.size;
  }

  ids(): string[] {
    return [...this.members];
  }

  has(id: string): boolean {
    return this.members.has(id);
  }

  set(ids: string[], selected: boolean): void {
    for (const id of ids) {
      if (!selected) this.members.delete(id);
      else if (this.size < MOST_SELECTED) this.members.add(id);
    }
    if (selected && !ids.every((id) => this.has(id)))
      notify("failed", `At most ${MOST_SELECTED} can be selected. To work on more, use a search.`);
    this.changed();
  }

  clear(): void {
    this.set(this.ids(), false);
  }

  checkbox(id: string, label: string): HTMLElement {
    const input = h("input", { type: "checkbox", value: id, ariaLabel: `Select ${label}`, checked: this.has(id) });
    input.onchange = () => this.set([id], input.checked);
    return input;
  }

  /** Brings the checkboxes in an element up to date. */
  tick(within: HTMLElement): void {
    for (const input of within.querySelectorAll<HTMLInputElement>("input[type=checkbox]")) input.checked = this.has(input.value);
  }

  clearButton(): Child {
    return this.size > 0 && h("button", { className: "quiet", onclick: () => this.clear() }, "Clear");
  }
}
