// Which nodes to draw next.
import { type Graph, otherEnd } from "./model";

export interface Sprout {
  id: string;
  /** The node that it is drawn beside: one already drawn, or earlier in the same list. */
  parent?: string;
}

/** At most `room` nodes that are not yet drawn, nearest first. With `from`, only what lies beyond that node. */
export function grow(graph: Graph, drawn: Set<string>, room: number, from?: string): Sprout[] {
  const seen = new Set(drawn);
  const sprouts: Sprout[] = [];
  const queue = from === undefined ? [...drawn] : [from];
  const take = (id: string, parent?: string): void => {
    if (seen.has(id) || sprouts.length >= room) return;
    seen.add(id);
    sprouts.push({ id, parent });
    queue.push(id);
  };
  const spread = (): void => {
    for (const id of queue) {
      for (const link of graph.nodes.get(id)?.links ?? []) take(otherEnd(link, id), id);
    }
    queue.length = 0;
  };

  spread();
  for (const island of from === undefined ? graph.nodes.keys() : []) {
    take(island);
    spread();
  }
  return sprouts;
}
