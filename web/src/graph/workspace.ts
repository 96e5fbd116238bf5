// What the graph shows, as its address says it.
import type { Query } from "../api/client";
import type { Kind } from "../api/types";
import { entry, noteOnEntry } from "../ui/address";
import type { View } from "../ui/view";

/** `doc` and `trace` are ids, `hide` too. `open` is an Opening, and `path` two ids, as JSON. */
const PARTS = ["doc", "trace", "open", "path", "hide"] as const;
export type Part = (typeof PARTS)[number];
/** So many neighbours of a document: of one kind, or of any. */
export type Opening = [id: string, most: number, direction?: Kind["direction"], predicate?: string];

export const NEIGHBOURS_AT_ONCE = 50;
const MOST_OF_A_PART = 2000;

export function neighboursOf(id: string): string {
  return JSON.stringify([id, NEIGHBOURS_AT_ONCE]);
}

/** Empty if somebody has mistyped it. */
export function listIn(text: string): unknown[] {
  try {
    const list: unknown = JSON.parse(text);
    return Array.isArray(list) ? list : [];
  } catch {
    return [];
  }
}

export class Workspace {
  /** As they were while the node was open. */
  private behindPanel?: Query;

  constructor(
    private readonly view: View,
    listeners: { parts: () => void; node: () => void },
  ) {
    const node = this.node();
    if (node && !entry().panel) {
      history.replaceState({ ...entry(), underPanel: true }, "", view.addressWith({ node: "" }));
      history.pushState({ panel: true }, "", view.addressWith({ node }));
    }
    this.remember();
    view.follow(["node", ...PARTS], () => {
      // Back closes the node, and keeps what was done while it was open.
      const kept = !this.node() && entry().underPanel ? this.behindPanel : undefined;
      this.remember();
      if (kept) queueMicrotask(() => view.set(kept, "replace"));
    });
    view.follow([...PARTS], listeners.parts);
    view.follow(["node"], listeners.node);
  }

  node(): string {
    return this.view.parameter("node");
  }

  all(part: Part): string[] {
    return this.view.parameters(part).slice(0, MOST_OF_A_PART);
  }

  openNode(node: string): void {
    if (node === this.node()) return;
    if (!node && entry().panel) history.back();
    else if (this.node()) this.view.set({ node }, "replace");
    else {
      noteOnEntry({ underPanel: true });
      this.view.set({ node }, "push");
      noteOnEntry({ panel: true });
    }
  }

  add(part: Part, values: string[]): void {
    const all = [...new Set([...this.all(part), ...values])];
    if (all.length > MOST_OF_A_PART) throw new Error("This view holds as much as it can. Start a new one from a search.");
    this.set({ [part]: all });
  }

  remove(part: Part, values: string[]): void {
    this.set({ [part]: this.all(part).filter((value) => !values.includes(value)) });
  }

  /** Each time, more of them. */
  expand(ids: string[], kind?: Kind): void {
    this.widen(ids.map((id): Opening => (kind ? [id, 0, kind.direction, kind.predicate] : [id, 0])));
  }

  /** More of whatever these have been expanded by. */
  expandFurther(ids: string[]): void {
    this.widen(this.openings().filter(([id]) => ids.includes(id)));
  }

  openings(): Opening[] {
    return this.all("open").map(listIn) as Opening[];
  }

  private widen(some: Opening[]): void {
    const keyOf = ([id, , ...kind]: Opening): string => JSON.stringify([id, ...kind]);
    const all = new Map(this.openings().map((opening) => [keyOf(opening), opening]));
    for (const opening of some) {
      opening[1] = (all.get(keyOf(opening))?.[1] ?? 0) + NEIGHBOURS_AT_ONCE;
      if (opening[1] > MOST_OF_A_PART) throw new Error("No more neighbours can be drawn. The document's page lists them all.");
      all.set(keyOf(opening), opening);
    }
    this.set({ open: [...all.values()].map((opening) => JSON.stringify(opening)) });
  }

  /** With no node open, Back undoes it. */
  private set(changes: Query): void {
    const isSame = Object.entries(changes).every(([key, values]) => String(values) === String(this.view.parameters(key)));
    if (!isSame) this.view.set(changes, this.node() ? "replace" : "push");
  }

  private remember(): void {
    this.behindPanel = this.node() ? Object.fromEntries(PARTS.map((part) => [part, this.all(part)])) : undefined;
  }
}
