import type { Page } from "../api/types";
import { type Child, div, h, update, updateRows } from "./dom";
import { link, poll, type View } from "./view";

export type Column<Item> = [title: string, cell: (item: Item) => Child, className?: "number" | "wide"];

export interface Listing<Item> {
  /** The view's name, and the parameters that select what it lists. */
  name: string;
  filters?: string[];
  load: (query: Record<string, string>) => Promise<Page<Item>>;
  key: (item: Item) => string;
  columns: Column<Item>[];
  empty: HTMLElement;
}

/** Adds one page of a list to the view, and keeps it up to date. Returns a function that refreshes it. */
export function liveTable<Item>(view: View, { name, filters = [], load, key, columns, empty }: Listing<Item>): () => void {
  const selection = Object.fromEntries(filters.map((filter) => [filter, view.parameter(filter)]));
  const after = view.parameter("after");
  const body = h("tbody");
  const titles = columns.map(([title, , className = ""]) => h("th", { scope: "col", className }, title));
  const table = div("card scrolls", h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body));
  const content = div("listing", div("muted", "Loading…"));
  const pager = h("nav", { className: "pager", ariaLabel: "Pages" });
  view.root.append(content, pager);

  return poll(view, async () => {
    const { items, next } = await load({ ...selection, after, limit: "50" });
    const cells = (item: Item): Child[] => columns.map(([, cell, className = ""]) => h("td", { className }, cell(item)));
    updateRows(body, "tr", items.map((item) => [key(item), cells(item)]));
    update(content, items.length > 0 || next ? table : empty);
    update(pager, after && link(name, selection, "First page"), next && link(name, { ...selection, after: next }, "Next page"));
  });
}
