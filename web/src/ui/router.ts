// Shows the view that the address names.
import { entry, noteOnEntry, readAddress } from "./address";
import { useMemory } from "./memory";
import { View } from "./view";

const MOST_PLACES = 200;
const RESTORING_MS = 5000;

/** `open` fills a new view. `stage` is the element that scrolls. */
export function route(stage: HTMLElement, open: (view: View) => void): void {
  let view: View | undefined;
  let memory = 0;
  let shown: string | undefined;
  const places = new Map<string | undefined, number>();
  let restoring: ResizeObserver | undefined;

  /** What was scrolled has yet to be loaded, and comes in parts. */
  function restore(top: number, content: HTMLElement): void {
    const observer = (restoring = new ResizeObserver(() => (stage.scrollTop = top)));
    observer.observe(content);
    setTimeout(() => observer.disconnect(), RESTORING_MS);
  }

  function show(event?: Event): void {
    // Its dialog is gone, after a reload or a step forward.
    if (entry().dialog && !document.querySelector("dialog")) history.back();
    if (location.hash === shown) return;
    restoring?.disconnect();
    if (places.size > MOST_PLACES) places.clear();
    places.set(shown, stage.scrollTop);
    shown = location.hash;
    const place = event?.type === "popstate" && entry().memory ? places.get(shown) : undefined;

    const { name, parameters } = readAddress();
    if (view?.name !== name || !view.take(parameters)) {
      view?.leave();
      memory = useMemory(entry().memory);
      view = new View(name, parameters);
      stage.replaceChildren(view.banner, view.root);
      stage.scrollTop = 0;
      if (event) stage.focus();
      open(view);
    }
    noteOnEntry({ memory });
    if (place) restore(place, view.root);
  }

  // A change of the fragment is a popstate too.
  for (const type of ["popstate", "addresschange"]) addEventListener(type, show);
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => restoring?.disconnect(), { passive: true });
  show();
}
