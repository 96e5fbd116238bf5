import { getMany, getPage } from "../api/client";
import type { Doc, Link, Trace, Why } from "../api/types";
import { type Child, h, span } from "../ui/dom";
import { number } from "../ui/format";
import { note } from "../ui/parts";
import { datasetOf, linkOf } from "./read";
import { documentLink } from "./why";

const MOST_SEARCHED = 3000;
const MOST_TRACES = 3;
const BATCH = 25;

export interface Relations {
  links: Link[];
  /** The traces that reached the document or started at it. */
  traces: string[];
  partial: boolean;
}

/**
 * `why` gives the relations that end at a document. Those that start at it are
 * searched for in its dataset and, if that is too large or they may lie elsewhere, in its traces.
 */
export async function findRelations(doc: Doc, why: Why): Promise<Relations> {
  const incoming = why.chains.flatMap((chain) => chain.links.slice(-1));
  const rooted = await getPage<Trace>("/traces", { root: doc._id, limit: "10" });
  const traces = [...new Set([...incoming.flatMap((link) => link.trace_id ?? []), ...rooted.items.map(({ id }) => id)])];
  const places = [{ dataset: datasetOf(doc) }, ...traces.slice(0, MOST_TRACES).map((trace) => ({ trace }))];
  const pages = await Promise.all(
    places.map((place) => getMany<Doc>("/documents", { ...place, dtype: "relation" }, MOST_SEARCHED)),
  );
  const found = [...incoming.filter((link) => link.predicate), ...pages.flatMap((page) => page.items.map(linkOf))]
    .filter((link) => link.source === doc._id || link.target === doc._id)
    .map((link) => [JSON.stringify([link.source, link.predicate, link.target]), link] as const);
  return { links: [...new Map(found).values()], traces, partial: pages.some((page) => page.next) };
}

export function relationList(id: string, links: Link[], show = documentLink): Child[] {
  if (links.length === 0) return [note("None found.")];
  const row = ({ source, predicate, target }: Link): HTMLElement =>
    h("li", {}, span("how", `${source === id ? "→" : "←"} ${predicate ?? ""}`), show(source === id ? target : source));
  const list = h("ul", { className: "relations" });
  const more = h("button", { className: "quiet", onclick: extend });
  function extend(): void {
    list.append(...links.slice(list.children.length, list.children.length + BATCH).map(row));
    more.textContent = `Show more of ${number(links.length)}`;
    more.hidden = list.children.length === links.length;
  }
  extend();
  return [list, more];
}
