// A trace as a graph: relations give the edges, and steps the marks.
import { getMany, path } from "../api/client";
import type { Doc, Link, Step, Trace } from "../api/types";
import { labelOf, lineageOf, linkOf, textAt } from "../document/read";

export type Mark = "failed" | "stopped" | "working" | "shared";

export interface GraphNode {
  id: string;
  label: string;
  /** Empty for what is not stored, or not part of the trace. */
  dtype: string;
  mark?: Mark;
  links: Link[];
}

export interface Graph {
  root: string;
  nodes: Map<string, GraphNode>;
  edges: Map<string, Link>;
  /** Whether the trace holds more than was read. */
  cut: boolean;
}

/** Worst first. */
export const MARKS: Mark[] = ["failed", "stopped", "working", "shared"];

function markOf(step: Step): Mark | undefined {
  const { left_out, shared, owner_state: state = step.state } = step;
  if (state === "failed") return "failed";
  if (state === "stopped" || state === "cancelled" || left_out) return "stopped";
  if (state === "open") return "working";
  return shared ? "shared" : undefined;
}

export function otherEnd(link: Link, id: string): string {
  return link.source === id ? link.target : link.source;
}

function assemble(root: string, documents: Doc[], steps: Step[], cut: boolean): Graph {
  const graph: Graph = { root, nodes: new Map(), edges: new Map(), cut };
  const joined = new Set<string>();
  const node = (id: string): GraphNode => {
    const found = graph.nodes.get(id) ?? { id, label: id, dtype: "", links: [] };
    graph.nodes.set(id, found);
    return found;
  };
  const connect = (link: Link): void => {
    const pair = JSON.stringify([link.source, link.target]);
    const key = pair + (link.predicate ?? "");
    if (!link.source || !link.target || graph.edges.has(key)) return;
    if (link.predicate === null && (joined.has(pair) || link.source === link.target)) return;
    joined.add(pair);
    graph.edges.set(key, link);
    for (const end of new Set([link.source, link.target])) node(end).links.push(link);
  };

  node(root);
  for (const doc of documents) {
    if (doc.dtype === "relation") connect(linkOf(doc));
    else Object.assign(node(doc._id), { label: labelOf(doc), dtype: doc.dtype });
  }
  // A relation may belong to an earlier trace, or not exist. Steps and lineage then tell what led to what.
  for (const step of steps) {
    const input = node(step.input_id);
    const mark = markOf(step);
    input.mark = MARKS.find((worst) => worst === mark || worst === input.mark);
    for (const target of step.outputs) connect({ source: step.input_id, target, predicate: null });
  }
  const adopt = (target: string, source = ""): void => {
    if (target !== root && graph.nodes.get(target)?.links.length === 0) connect({ source, target, predicate: null });
  };
  for (const step of steps) adopt(step.input_id, step.parent_id);
  for (const doc of documents) adopt(doc._id, textAt(lineageOf(doc), "parent_id"));
  return graph;
}

/** Reads about `most` records of each kind. */
export async function readGraph(trace: Trace, most: number): Promise<Graph> {
  const steps = await getMany<Step>(path`/traces/${trace.id}/steps`, {}, most);
  const documents = await getMany<Doc>("/documents", { trace: trace.id }, most);
  if (!documents.next) return assemble(trace.root_id, documents.items, steps.items, steps.next !== null);

  // Documents come in the order of their ids, so whole dtypes may be missing. This list is far lighter.
  const reached = await getMany<{ id: string; dtype: string }>(path`/traces/${trace.id}/documents`, {}, 2 * most);
  const outlines = reached.items.map(({ id, dtype }) => ({ _id: id, dtype }));
  return assemble(trace.root_id, [...outlines, ...documents.items], steps.items, true);
}
