// Keeps a click from acting on anything but what it was aimed at. Lists are live, so rows move under the pointer.
import { notify } from "./actions";

/** A pointer that has gone further than this has been aimed anew. */
const NEAR_PX = 40;
/** How long it takes to see that a row has moved. */
const REACTION_MS = 800;

interface Aim {
  x: number;
  y: number;
  row: Element | null;
  top?: number;
}

function rowOf({ target }: Event): Element | null {
  return target instanceof Element ? target.closest("[data-key]") : null;
}

export function guardAim(): void {
  let aim: Aim | undefined;
  let slipped: { row: Element | null; at: number } | undefined;

  function track(event: PointerEvent): void {
    const row = rowOf(event);
    const isNear = aim !== undefined && Math.hypot(event.x - aim.x, event.y - aim.y) < NEAR_PX;
    const hasMoved = aim?.row && (!aim.row.isConnected || aim.row.getBoundingClientRect().top !== aim.top);
    if (isNear && hasMoved && row !== aim?.row) slipped = { row, at: event.timeStamp };
    aim = { x: event.x, y: event.y, row, top: row?.getBoundingClientRect().top };
  }

  function check(event: MouseEvent): void {
    const control = event.target instanceof Element && event.target.closest(".action, dialog button, [data-key] input");
    // A key's click has a `detail` of zero, and the focus stays with its row.
    if (!control || event.detail === 0) return;
    const hasSlipped = slipped?.row && slipped.row === rowOf(event) && event.timeStamp - slipped.at < REACTION_MS;
    if (!hasSlipped && (event.detail === 1 || control.matches("input"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.detail === 1) notify("pending", "The list moved under the pointer, so that click did nothing. Check the row, and click again.");
  }

  addEventListener("pointermove", track, true);
  addEventListener("pointerdown", track, true);
  // Then the user has moved the rows.
  for (const type of ["wheel", "touchmove", "popstate"]) addEventListener(type, () => (aim = undefined), { capture: true, passive: true });
  addEventListener("click", check, true);
}
