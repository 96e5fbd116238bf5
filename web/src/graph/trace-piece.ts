// A trace as a piece of a graph: relations give the edges, and steps the marks.
import { getMany, path } from "../api/client";
import type { Doc, Link, Step, Trace } from "../api/types";
import { lookUp, nameOf, subjectOf } from "../document/labels";
import { lineageOf, linksOf, textAt } from "../document/read";
import type { Mark, Piece } from "./model";

const MOST_LOOKED_UP = 300;

function markOf(step: Step): Mark | undefined {
  const { left_out, shared, reason, owner_state: state = step.state } = step;
  if (reason === "retracted") return undefined;
  if (state === "failed") return "failed";
  if (state === "stopped" || state === "cancelled" || left_out) return "stopped";
  if (state === "open") return "working";
  return shared ? "shared" : undefined;
}

async function readDocuments({ id }: Trace, most: number): Promise<{ documents: Doc[]; cut: boolean }> {
  const { items, next } = await getMany<Doc>("/documents", { trace: id }, most);
  if (!next) return { documents: items, cut: false };
  // Documents come in the order of their ids, so whole dtypes may be missing. This list is far lighter.
  const reached = await getMany<{ id: string; dtype: string }>(path`/traces/${id}/documents`, {}, 2 * most);
  return { documents: [...reached.items.map(({ id, dtype }) => ({ _id: id, dtype })), ...items], cut: true };
}

/** Adds what led to one of `ids`, if none of them did. So a transient is drawn where it links others, and what was retracted is not. */
function addAncestors(ids: Set<string>, derivations: Link[]): void {
  const inputs = new Map<string, string[]>();
  for (const { source, target } of derivations) if (!inputs.get(target)?.push(source)) inputs.set(target, [source]);
  for (const id of ids) {
    const leads = inputs.get(id) ?? [];
    if (!leads.some((input) => input !== id && ids.has(input))) for (const input of leads) ids.add(input);
  }
}

/** Reads about `most` records of each kind. */
export async function readTrace(trace: Trace, most: number): Promise<Piece> {
  const subject = await subjectOf(trace);
  const steps = await getMany<Step>(path`/traces/${trace.id}/steps`, {}, most);
  const { documents, cut } = await readDocuments(trace, most);
  const meant = (id: string): string => (id === trace.root_id ? subject.id : id);
  const ledTo = (source = "", target: string): Link => ({ source: meant(source), target: meant(target), predicate: null });

  const stored = documents.filter(({ _id, dtype }) => dtype !== "relation" && _id !== trace.root_id);
  const named = new Map([subject, ...stored.map((doc) => nameOf(doc._id, doc))].map((node) => [node.id, node]));
  const relations = documents
    .filter(({ dtype }) => dtype === "relation")
    .flatMap(linksOf)
    .map((link) => ({ ...link, source: meant(link.source), target: meant(link.target) }));
  // A relation may belong to an earlier trace, or not exist. Steps and lineage then tell what led to what.
  const derivations = steps.items.flatMap(({ input_id, outputs }) => outputs.map((output) => ledTo(input_id, output)));
  const kin = [
    ...steps.items.map((step) => ledTo(step.parent_id, step.input_id)),
    ...stored.map((doc) => ledTo(textAt(lineageOf(doc), "parent_id"), doc._id)),
  ];
  const marks = steps.items.flatMap((step) =>
    [markOf(step) ?? []].flat().map((mark): [string, Mark] => [meant(step.input_id), mark]),
  );

  const ids = new Set([
    ...named.keys(),
    ...relations.flatMap(({ source, target }) => [source, target]),
    ...marks.map(([id]) => id),
  ]);
  if (!subject.id) for (const step of steps.items) if (step.depth === 0) ids.add(step.input_id);
  if (cut) for (const { target } of derivations) ids.add(target);
  addAncestors(ids, derivations);
  ids.delete("");
  const strangers = [...ids].filter((id) => !named.has(id)).slice(0, MOST_LOOKED_UP);
  for (const node of await Promise.all(strangers.map(lookUp))) named.set(node.id, node);
  return {
    nodes: [...ids].map((id) => named.get(id) ?? nameOf(id)),
    links: [...relations, ...derivations],
    roots: [subject.id],
    kin,
    marks,
    failures: steps.items
      .filter(({ input_id, state }) => meant(input_id) !== input_id && ["failed", "stopped", "cancelled"].includes(state))
      .map(({ actor, state, reason = state, message }) => ({ id: subject.id, actor, reason, message })),
    cut: cut || steps.next !== null,
    leftOut: steps.items.flatMap(({ input_id, actor, left_out }) =>
      left_out ? { id: meant(input_id), actor, count: left_out } : [],
    ),
  };
}
