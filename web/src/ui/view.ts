// What a view is given: its place on the page, its address, and a way to stay up to date.
import { isNotFound, isRefusal, type Query } from "../api/client";
import { address, entry } from "./address";
import { div, h, update } from "./dom";
import { messageOf } from "./format";

export class View {
  readonly root = div("view");
  /** Where a failure to load is reported. */
  readonly banner = h("div", { className: "banner", role: "alert" });
  private readonly leaving = new AbortController();
  /** Aborted when the user leaves. */
  readonly signal = this.leaving.signal;
  private readonly followers: [keys: string[], changed: () => void][] = [];
  private readonly failures = new Map<unknown, unknown>();

  constructor(
    readonly name: string,
    private query: URLSearchParams,
  ) {}

  parameter(key: string): string {
    return this.query.get(key) ?? "";
  }

  parameters(key: string): string[] {
    return this.query.getAll(key);
  }

  pick(keys: string[]): Record<string, string> {
    return Object.fromEntries(keys.map((key) => [key, this.parameter(key)]));
  }

  /** When only such parameters change, the view stays and is told. Else it is made anew. */
  follow(keys: string[], changed: () => void): void {
    this.followers.push([keys, changed]);
  }

  /** Whether it could follow. */
  take(query: URLSearchParams): boolean {
    const differs = (key: string): boolean => JSON.stringify(query.getAll(key)) !== JSON.stringify(this.parameters(key));
    const changed = [...query.keys(), ...this.query.keys()].filter(differs);
    if (!changed.every((key) => this.followers.some(([keys]) => keys.includes(key)))) return false;
    this.query = query;
    for (const [keys, tell] of this.followers) if (keys.some((key) => changed.includes(key))) tell();
    return true;
  }

  addressWith(changes: Query): string {
    return address(this.name, {
      ...Object.fromEntries([...this.query.keys()].map((key) => [key, this.parameters(key)])),
      ...changes,
    });
  }

  /** Changes parameters that it follows. Back undoes a `push`. */
  set(changes: Query, how: "push" | "replace"): void {
    if (this.signal.aborted) return;
    if (how === "push") history.pushState(null, "", this.addressWith(changes));
    else history.replaceState(entry(), "", this.addressWith(changes));
    dispatchEvent(new Event("addresschange"));
  }

  /** Shows an error until the same `source` reports none. */
  report(source: unknown, error?: unknown): void {
    if (error === undefined) this.failures.delete(source);
    else this.failures.set(source, error);
    const [first] = this.failures.values();
    const title = isNotFound(first) ? "Not found" : isRefusal(first) ? "This cannot be answered" : "Could not load; trying again";
    update(this.banner, ...(first === undefined ? [] : [h("b", {}, title), messageOf(first)]));
  }

  leave(): void {
    this.leaving.abort();
  }
}

const PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 30_000;
/** As a pause: only when asked. */
export const NEVER = Infinity;

/**
 * Calls `refresh` now and then, until `signal` is aborted and while the tab is visible. `refresh` may return the pause
 * that it wants; a slow server gets a longer one. Returns a function that refreshes at once.
 */
export function poll(view: View, refresh: () => Promise<unknown>, signal = view.signal): () => void {
  let wake = (): void => undefined;
  let asked = 0;
  const refreshNow = (): void => {
    asked++;
    if (!document.hidden) wake();
  };
  document.addEventListener("visibilitychange", refreshNow, { signal });
  signal.addEventListener("abort", () => wake());

  async function once(): Promise<number> {
    const began = performance.now();
    try {
      const pause = await refresh();
      view.report(refresh);
      return Math.max(typeof pause === "number" ? pause : PAUSE_MS, Math.min(3 * (performance.now() - began), LONGEST_PAUSE_MS));
    } catch (error) {
      view.report(refresh, error);
      return PAUSE_MS;
    }
  }

  void (async () => {
    // The caller may first want to keep what this function returns.
    await Promise.resolve();
    for (const isOver = (): boolean => signal.aborted; !isOver(); ) {
      const before = asked;
      const pause = document.hidden ? PAUSE_MS : await once();
      if (asked !== before || isOver()) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        if (pause !== NEVER) setTimeout(resolve, pause);
      });
    }
    view.report(refresh);
  })();
  return refreshNow;
}
