// What a view is given, and how views are addressed.
import { isNotFound, withQuery } from "../api/client";
import { type Child, h, update } from "./dom";
import { messageOf } from "./format";

export interface View {
  root: HTMLElement;
  /** Where a failure to load is reported. */
  banner: HTMLElement;
  parameter: (name: string) => string;
  /** Aborted when the user leaves. */
  signal: AbortSignal;
}

/** Ids go in the fragment's query, where every character can be escaped. */
export function address(view: string, query: Record<string, string> = {}): string {
  return withQuery(`#/${view}`, query);
}

/** The only maker of links, so none leads out of the console. */
export function link(view: string, query: Record<string, string>, ...children: Child[]): HTMLAnchorElement {
  return h("a", { href: address(view, query) }, ...children);
}

const PAUSE_MS = 3000;

/**
 * Calls `refresh` now and then, while the view is open and the tab is visible. `refresh` may return the pause
 * that it wants; a slow server gets a longer one. Returns a function that refreshes at once.
 */
export function poll(view: View, refresh: () => Promise<unknown>): () => void {
  let wake = (): void => undefined;
  let asked = 0;
  const refreshNow = (): void => {
    asked++;
    if (!document.hidden) wake();
  };
  document.addEventListener("visibilitychange", refreshNow, { signal: view.signal });

  async function once(): Promise<number> {
    const began = performance.now();
    try {
      const pause = await refresh();
      update(view.banner);
      return Math.max(typeof pause === "number" ? pause : PAUSE_MS, 3 * (performance.now() - began));
    } catch (error) {
      update(view.banner, h("b", {}, isNotFound(error) ? "Not found" : "Could not load; trying again"), messageOf(error));
      return PAUSE_MS;
    }
  }

  void (async () => {
    while (!view.signal.aborted) {
      const before = asked;
      const pause = document.hidden ? PAUSE_MS : await once();
      if (asked !== before) continue;
      await new Promise<void>((resolve) => setTimeout((wake = resolve), Math.min(pause, 30_000)));
    }
  })();
  return refreshNow;
}
