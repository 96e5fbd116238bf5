// How views are addressed.
import { type Query, withQuery } from "../api/client";
import { type Child, h } from "./dom";

/** Ids go in the fragment's query, where every character can be escaped. */
export function address(view: string, query: Query = {}): string {
  return withQuery(`#/${view}`, query);
}

export function readAddress(): { name: string; parameters: URLSearchParams } {
  const [, name = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { name: name || "traces", parameters: new URLSearchParams(query) };
}

export function go(view: string, query: Query = {}): void {
  location.hash = address(view, query);
}

/** The only maker of links, so none leads out of the console. */
export function link(view: string, query: Query, ...children: Child[]): HTMLAnchorElement {
  return h("a", { href: address(view, query) }, ...children);
}

/** What the console has noted on an entry of the browser's history. */
export interface Entry {
  /** The number under which its view keeps what the address does not say. */
  memory?: number;
  /** It only opens a dialog. */
  dialog?: boolean;
  /** It only opens a node's panel, over an entry that is `underPanel`. */
  panel?: boolean;
  underPanel?: boolean;
}

export function entry(): Entry {
  return (history.state as Entry | null) ?? {};
}

export function noteOnEntry(notes: Entry): void {
  history.replaceState({ ...entry(), ...notes }, "");
}
