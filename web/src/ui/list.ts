// Every list that comes in pages.
import { fill, type Pages } from "../api/client";
import type { Page } from "../api/types";
import { attempt } from "./actions";
import { type Child, div, h, update, updateRows } from "./dom";
import { recall } from "./memory";
import { note } from "./parts";
import { poll, type View } from "./view";

export type Column<Item> = [title: string, cell: (item: Item) => Child, className?: string];

/** How items look. `fill` shows them in `frame`. */
export interface Rows<Item> {
  frame: HTMLElement;
  fill: (items: Item[]) => void;
}

export function table<Item>(key: (item: Item) => string, columns: Column<Item>[]): Rows<Item> {
  const body = h("tbody");
  const titles = columns.map(([title, , className = ""]) => h("th", { scope: "col", className }, title));
  const cells = (item: Item): Child[] => columns.map(([, cell, className = ""]) => h("td", { className }, cell(item)));
  return {
    frame: div("card scrolls", h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body)),
    fill: (items) =>
      updateRows(
        body,
        "tr",
        items.map((item) => [key(item), cells(item)]),
      ),
  };
}

export function lines<Item>(className: string, key: (item: Item) => string, line: (item: Item) => Child[]): Rows<Item> {
  const frame = h("ul", { className });
  return {
    frame,
    fill: (items) =>
      updateRows(
        frame,
        "li",
        items.map((item) => [key(item), line(item)]),
      ),
  };
}

/** For what has come all at once. */
export function pagesOf<Item>(all: Item[]): Pages<Item> {
  return ({ after, limit }) => {
    const end = Number(after) + Number(limit);
    return Promise.resolve({ items: all.slice(Number(after), end), next: end < all.length ? String(end) : null });
  };
}

export interface Listing<Item> {
  load: Pages<Item>;
  rows: Rows<Item>;
  empty: () => Child;
  size?: number;
  /** With one, it is on the same page when Back returns to its view. */
  name?: string;
}

export class PagedList<Item> {
  private readonly content = div("listing", note("Loading…"));
  private readonly previous = this.turner("Previous page", () => this.earlier());
  private readonly following = this.turner("Next page", () => this.page.next ?? "");
  readonly element = div(
    "paged",
    this.content,
    h("nav", { className: "pager", ariaLabel: "Pages" }, this.previous, this.following),
  );
  page: Page<Item> = { items: [], next: null };
  /** Cursors lead only forward, so the way back is remembered. */
  protected readonly place: { after: string; cameFrom: Map<string, string> };
  private readings = 0;

  constructor(private readonly listing: Listing<Item>) {
    const place = { after: "", cameFrom: new Map<string, string>() };
    this.place = listing.name === undefined ? place : recall(listing.name, place);
  }

  async refresh(): Promise<void> {
    const reading = ++this.readings;
    const after = this.place.after;
    const page = await fill(this.listing.load, this.listing.size ?? 50, after);
    if (reading !== this.readings) return;
    if (page.items.length === 0 && page.next === null && after) return this.moveTo(this.earlier(), "replace");
    if (page.next) this.place.cameFrom.set(page.next, after);
    this.page = page;
    this.render();
  }

  render(): void {
    const { items, next } = this.page;
    const { rows, empty } = this.listing;
    rows.fill(items);
    if (items.length === 0)
      update(this.content, next ? note("None so far. There is more to look through on the next page.") : empty());
    else if (this.content.firstChild !== rows.frame) this.content.replaceChildren(rows.frame);
    const hadFocus = [this.previous, this.following].some((button) => button === document.activeElement);
    this.previous.disabled = !this.place.after;
    this.following.disabled = !next;
    if (hadFocus && (!next || !this.place.after)) (next ? this.following : this.previous).focus({ preventScroll: true });
    this.previous.hidden = this.following.hidden = !this.place.after && !next;
  }

  /** What it shows is the answer to another question. */
  protected clear(): void {
    this.readings++;
    this.page = { items: [], next: null };
    this.content.replaceChildren(note("Loading…"));
    this.previous.hidden = this.following.hidden = true;
  }

  protected moveTo(after: string, how: "push" | "replace"): Promise<void> | void {
    this.place.after = after;
    if (how === "push") this.element.scrollIntoView({ block: "nearest" });
    return this.refresh();
  }

  private earlier(): string {
    return this.place.cameFrom.get(this.place.after) ?? "";
  }

  private turner(label: string, cursor: () => string): HTMLButtonElement {
    const onclick = (): void => attempt(button, () => this.moveTo(cursor(), "push"));
    const button = h("button", { type: "button", className: "quiet", hidden: true, onclick }, label);
    return button;
  }
}

/** A view's own list. Its page and filters are in the address, and it keeps itself up to date. */
export class LiveList<Item> extends PagedList<Item> {
  readonly refreshNow: () => void;

  constructor(
    private readonly view: View,
    filters: string[],
    listing: Listing<Item>,
    pause?: number,
  ) {
    super({ ...listing, name: "list" });
    this.place.after = view.parameter("after");
    this.refreshNow = poll(view, () => this.refresh().then(() => pause));
    view.follow(filters, () => this.clear());
    view.follow([...filters, "after"], () => {
      this.place.after = view.parameter("after");
      this.refreshNow();
    });
  }

  protected override moveTo(after: string, how: "push" | "replace"): void {
    this.view.set({ after }, how);
    if (how === "push") this.view.root.scrollIntoView();
  }
}

/** A list of what is at hand. */
export function pagedItems<Item>(items: Item[], rows: Rows<Item>, size = 25): HTMLElement {
  const list = new PagedList({ load: pagesOf(items), rows, empty: () => note("None."), size });
  void list.refresh();
  return list.element;
}
