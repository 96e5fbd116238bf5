// What lies over the canvas: the legend, and the means to move about.
import { type Child, div, h, span } from "../ui/dom";
import { number } from "../ui/format";
import { icon, type IconName } from "../ui/icons";
import { dot } from "../ui/parts";
import type { Canvas } from "./canvas";
import { type Graph, MARKS } from "./model";

const MOST_TYPES = 12;
const ZOOM = 1.4;
const PAN = 80;

export function legend(graph: Graph): Child[] {
  const nodes = [...graph.nodes.values()];
  const types = new Map<string, number>();
  for (const { dtype } of nodes) types.set(dtype, (types.get(dtype) ?? 0) + 1);
  const entry = (sign: Child, name: string, total: number): Child =>
    total > 0 && span("type", sign, name, span("muted", number(total)));
  return [
    ...[...types]
      .sort(([, one], [, other]) => other - one)
      .slice(0, MOST_TYPES)
      .map(([dtype, total]) => entry(dot(dtype), dtype || "not stored", total)),
    ...MARKS.map((mark) => entry(span(`mark ${mark}`), mark, nodes.filter((node) => node.mark === mark).length)),
  ];
}

/** Returns the buttons, and gives the same moves to the keys. */
export function viewControls(canvas: Canvas, surface: HTMLElement): HTMLElement {
  const moves: Record<string, () => void> = {
    "+": () => canvas.zoomBy(ZOOM),
    "-": () => canvas.zoomBy(1 / ZOOM),
    "0": () => canvas.fit(),
    ArrowLeft: () => canvas.panBy(PAN, 0),
    ArrowRight: () => canvas.panBy(-PAN, 0),
    ArrowUp: () => canvas.panBy(0, PAN),
    ArrowDown: () => canvas.panBy(0, -PAN),
  };
  surface.onkeydown = (event) => {
    const move = moves[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move();
  };
  const button = (picture: IconName, title: string, key: string): HTMLElement =>
    h("button", { title, ariaLabel: title, onclick: moves[key] }, icon(picture));
  return div("zoom", button("start", "Zoom in", "+"), button("out", "Zoom out", "-"), button("fit", "Fit", "0"));
}
