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

/** What it takes to draw these nodes: each with the shortest way to it from one that is drawn, if there is a way. */
export function growTo(graph: Graph, drawn: Set<string>, ids: Iterable<string>): Sprout[] {
  const present = new Set(drawn);
  const sprouts: Sprout[] = [];
  for (const id of ids) {
    if (present.has(id) || !graph.nodes.has(id)) continue;
    const towards = new Map<string, string | undefined>([[id, undefined]]);
    let parent = nearest(graph, present, towards);
    for (let next = parent === undefined ? id : towards.get(parent); next !== undefined; next = towards.get(next)) {
      sprouts.push({ id: next, parent });
      present.add((parent = next));
    }
  }
  return sprouts;
}

/** Breadth first from the one key of `towards`, which learns the way back from each node. */
function nearest(graph: Graph, wanted: Set<string>, towards: Map<string, string | undefined>): string | undefined {
  for (const id of towards.keys()) {
    for (const link of graph.nodes.get(id)?.links ?? []) {
      const other = otherEnd(link, id);
      if (!towards.has(other)) towards.set(other, id);
      if (wanted.has(other)) return other;
    }
  }
  return undefined;
}
