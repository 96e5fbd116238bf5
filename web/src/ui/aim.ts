// Keeps a click from acting on anything but what it was aimed at. Lists are live, so rows move under the pointer.
import { notify } from "./actions";

/** A pointer that has gone further than this has been aimed anew. */
const NEAR_PX = 40;
/** How long it takes to see that a row has moved. */
const REACTION_MS = 800;

interface Aim {
  x: number;
  y: number;
  at: number;
  row: Element | null;
  top?: number;
}

function isNear(aim: Aim, { x, y }: MouseEvent): boolean {
  return Math.hypot(x - aim.x, y - aim.y) < NEAR_PX;
}

function rowOf({ target }: Event): Element | null {
  return target instanceof Element ? target.closest("[data-key]") : null;
}

export function guardAim(): void {
  let aim: Aim | undefined;
  let slipped: Aim | undefined;

  function track(event: PointerEvent): void {
    const before = aim;
    const row = rowOf(event);
    aim = { x: event.x, y: event.y, at: event.timeStamp, row, top: row?.getBoundingClientRect().top };
    if (!before?.row || before.row === row || !isNear(before, event)) return;
    if (!before.row.isConnected || before.row.getBoundingClientRect().top !== before.top) slipped = aim;
  }

  function check(event: MouseEvent): void {
    const control = event.target instanceof Element && event.target.closest(".action, dialog button, [data-key] input");
    // A key's click has a `detail` of zero, and the focus stays with its row.
    if (!control || event.detail === 0) return;
    const hasSlipped =
      slipped?.row && slipped.row === rowOf(event) && isNear(slipped, event) && event.timeStamp - slipped.at < REACTION_MS;
    if (!hasSlipped && (event.detail === 1 || control.matches("input"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.detail === 1)
      notify("pending", "The list moved under the pointer, so that click did nothing. Check the row, and click again.");
  }

  addEventListener("pointermove", track, true);
  addEventListener("pointerdown", track, true);
  // Then the user has moved the rows.
  for (const type of ["wheel", "touchmove", "popstate"])
    addEventListener(type, () => (aim = undefined), { capture: true, passive: true });
  addEventListener("click", check, true);
}
