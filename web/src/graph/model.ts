// A graph, put together from pieces that may overlap.
import type { Link } from "../api/types";
import type { Named } from "../document/labels";

export type Mark = "failed" | "stopped" | "working" | "shared";
/** Worst first. */
export const MARKS: Mark[] = ["failed", "stopped", "working", "shared"];

export interface GraphNode {
  id: string;
  label: string;
  /** Empty for what is not stored. */
  dtype: string;
  mark?: Mark;
  links: Link[];
  /** How many neighbours an expansion has left for later. */
  unread: number;
}

export interface Graph {
  /** Those that it starts from. */
  roots: Set<string>;
  /** Those that the user has asked for, which are drawn however large the graph is. */
  pinned: Set<string>;
  nodes: Map<string, GraphNode>;
  edges: Map<string, Link>;
  /** Whether a trace holds more than was read. */
  cut: boolean;
}

export interface Piece {
  nodes: Pick<Named, "id" | "label" | "dtype">[];
  /** With no predicate, one led to the other. */
  links: Link[];
  roots?: string[];
  /** Links for those of their targets that have no other. */
  kin?: Link[];
  marks?: [id: string, mark: Mark][];
  pinned?: boolean;
  cut?: boolean;
  unread?: [id: string, count: number];
  leftOut?: LeftOut[];
  /** Those of a target that stands for a document, of which that document knows nothing. */
  failures?: { id: string; actor: string; reason: string; message?: string }[];
}

/** The outputs of one step that were past its limit. */
export interface LeftOut {
  id: string;
  actor: string;
  count: number;
}

export function otherEnd(link: Link, id: string): string {
  return link.source === id ? link.target : link.source;
}

export function assemble(pieces: Piece[], hidden: Set<string>): Graph {
  const graph: Graph = {
    roots: new Set(),
    pinned: new Set(),
    nodes: new Map(),
    edges: new Map(),
    cut: pieces.some(({ cut }) => cut),
  };
  for (const { nodes, roots = [], pinned } of pieces) {
    for (const id of roots) graph.roots.add(id);
    for (const { id, label, dtype } of nodes) {
      if (hidden.has(id)) continue;
      if (dtype || !graph.nodes.has(id)) graph.nodes.set(id, { id, label, dtype, links: [], unread: 0 });
      if (pinned) graph.pinned.add(id);
    }
  }
  const joined = new Set<string>();
  const connect = (link: Link): void => {
    const ends = [graph.nodes.get(link.source), graph.nodes.get(link.target)];
    const pair = JSON.stringify([link.source, link.target]);
    const key = pair + (link.predicate ?? "");
    if (ends.includes(undefined) || graph.edges.has(key)) return;
    if (link.predicate === null && (joined.has(pair) || link.source === link.target)) return;
    joined.add(pair);
    graph.edges.set(key, link);
    for (const end of new Set(ends)) end?.links.push(link);
  };
  const links = pieces.flatMap((piece) => piece.links);
  for (const link of links) if (link.predicate !== null) connect(link);
  for (const link of links) if (link.predicate === null) connect(link);
  for (const link of pieces.flatMap(({ kin = [] }) => kin)) {
    if (!graph.roots.has(link.target) && graph.nodes.get(link.target)?.links.length === 0) connect(link);
  }
  for (const [id, mark] of pieces.flatMap(({ marks = [] }) => marks)) {
    const node = graph.nodes.get(id);
    if (node) node.mark = MARKS.find((worst) => worst === mark || worst === node.mark);
  }
  for (const { unread: [id, count] = ["", 0] } of pieces) {
    const node = graph.nodes.get(id);
    if (node) node.unread = Math.max(node.unread, count);
  }
  return graph;
}
