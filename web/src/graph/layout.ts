// Fans each node's children out around it, in one pass. A node that has a place never moves.
import type { Sprout } from "./growth";

export interface Point {
  x: number;
  y: number;
}

interface Place extends Point {
  /** The direction away from its parent. */
  heading?: number;
  children: number;
  /** How much of its fan is taken, in nodes. */
  load: number;
}

/** The room that a node and its label take. */
const WIDTH = 132;
const HEIGHT = 58;
/** Screens and labels are wider than high. */
const STRETCH = 1.3;
const REACH = 84;
const FAN = 1.25 * Math.PI;
const CROWD = 14;
/** Leaves gaps between the branches in a crowd. */
const LOOSENESS = 2.4;
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const ORIGIN: Place = { x: 0, y: 0, children: 0, load: 0 };

function towards(from: Point, angle: number, distance: number): Point {
  return { x: from.x + STRETCH * distance * Math.cos(angle), y: from.y + distance * Math.sin(angle) };
}

function cellOf({ x, y }: Point): number {
  return Math.floor(x / WIDTH) * 65536 + Math.floor(y / HEIGHT);
}

export class Layout {
  readonly places = new Map<string, Place>();
  /** A cell is the size of a node, so it holds at most one. */
  private readonly cells = new Map<number, Point>();

  add(wanted: Sprout[]): void {
    const sprouts = wanted.filter(({ id }) => !this.places.has(id));
    const sizes = new Map<string | undefined, number>();
    for (const { id, parent } of [...sprouts].reverse()) {
      sizes.set(parent, (sizes.get(parent) ?? 0) + (sizes.get(id) ?? 0) + 1);
    }
    const families = new Map<string | undefined, string[]>();
    for (const { id, parent } of sprouts) {
      if (parent === undefined) this.settle(id, ORIGIN);
      else if (!families.get(parent)?.push(id)) families.set(parent, [id]);
    }
    for (const [parent = "", children] of families) {
      this.fanOut(this.places.get(parent) ?? ORIGIN, children.sort(), (id) => (sizes.get(id) ?? 0) + 1);
    }
  }

  private fanOut(parent: Place, children: string[], size: (id: string) => number): void {
    const width = parent.heading === undefined ? 2 * Math.PI : FAN;
    const weight = (id: string): number => size(id) ** 0.7;
    const total = children.reduce((sum, id) => sum + weight(id), 0);
    // A few that arrive together share the fan by their sizes. Crowds and latecomers fill it as a sunflower does.
    const even = parent.children === 0 && children.length <= CROWD;
    let used = 0;
    for (const id of children) {
      const index = parent.children++;
      const share = even ? (used + weight(id) / 2) / total : (0.5 + index * GOLDEN) % 1;
      used += weight(id);
      const heading = (parent.heading ?? 0) + (share - 0.5) * width;
      parent.load += 1 + LOOSENESS * (size(id) - 1);
      const crowding = Math.sqrt((2.4 * parent.load * WIDTH * HEIGHT) / (STRETCH * width));
      // A large branch stands further off, to have room beside its siblings.
      const clearance = children.length > 1 ? 13 * Math.max(0, size(id) - 4) ** 0.55 * Math.log2(children.length) : 0;
      const distance = even ? REACH + clearance : Math.max(REACH, crowding);
      this.settle(id, towards(parent, heading, distance), heading);
    }
  }

  /** Takes the first free spot on a spiral around the wanted one. */
  private settle(id: string, wanted: Point, heading?: number): void {
    let spot = wanted;
    for (let turn = 1; !this.isFree(spot); turn++) {
      spot = towards(wanted, (heading ?? 0) + turn * GOLDEN * 2 * Math.PI, 9 * turn ** 0.7);
    }
    this.cells.set(cellOf(spot), spot);
    this.places.set(id, { x: spot.x, y: spot.y, heading, children: 0, load: 0 });
  }

  private isFree(spot: Point): boolean {
    for (const x of [spot.x, spot.x - WIDTH, spot.x + WIDTH]) {
      for (const y of [spot.y, spot.y - HEIGHT, spot.y + HEIGHT]) {
        const other = this.cells.get(cellOf({ x, y }));
        if (other && Math.abs(other.x - spot.x) < WIDTH && Math.abs(other.y - spot.y) < HEIGHT) return false;
      }
    }
    return true;
  }
}
