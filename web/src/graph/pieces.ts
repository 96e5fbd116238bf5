// Reads what a workspace names, each piece once.
import { fill, get, getDocument, getMany, path, unlessMissing } from "../api/client";
import { anyOf, fitsInAddress } from "../api/query";
import type { Doc, Kind, Link, Page, Shown, Trace, Walked } from "../api/types";
import { lookUp, nameOf } from "../document/labels";
import { linksOf } from "../document/read";
import { neighbourPages } from "../document/relations";
import type { Piece } from "./model";
import { readTrace } from "./trace-piece";
import { listIn, NEIGHBOURS_AT_ONCE, type Opening, type Workspace } from "./workspace";

const MOST_OF_A_PIECE = 2000;
const MOST_KINDS_SAMPLED = 20;
const SAMPLE = 10;
/** A node comes with relations, and more is read than drawn so that the part drawn is connected. */
const RECORDS_PER_NODE = 5;

function walkedPiece(entries: Walked[]): Piece {
  const links = entries.flatMap(({ id, from = "", relations = [] }) =>
    relations.map(
      ({ predicate, direction }): Link =>
        direction === "out" ? { source: from, predicate, target: id } : { source: id, predicate, target: from },
    ),
  );
  return { nodes: entries.map(({ id, document }) => nameOf(id, document)), links, pinned: true };
}

/** A relation is its edges, with their ends. */
async function readDocument(id: string): Promise<Piece> {
  const doc = await getDocument(id);
  const links = doc.dtype === "relation" ? linksOf(doc).slice(0, NEIGHBOURS_AT_ONCE) : [];
  const ends = await Promise.all([...new Set(links.flatMap(({ source, target }) => [source, target]))].map(lookUp));
  return { nodes: ends.length > 0 ? ends : [nameOf(id, doc)], links, roots: [id], pinned: true };
}

async function readRelationsAmong(ids: string[]): Promise<Piece> {
  const q = `${anyOf("source", ids)} ${anyOf("target", ids)}`;
  const found =
    ids.length > 1 && fitsInAddress(q) ? await getMany<Doc>("/documents", { q, dtype: "relation" }, MOST_OF_A_PIECE) : undefined;
  return { nodes: [], links: found?.items.flatMap(linksOf) ?? [] };
}

async function readOpening([id, most, direction, predicate = ""]: Opening): Promise<Piece> {
  const read = (count: number, kind?: Kind): Promise<Page<Walked>> =>
    fill(neighbourPages(id, kind), Math.min(count, MOST_OF_A_PIECE));
  const [{ items, next }, centre] = await Promise.all([read(most, direction && { direction, predicate }), lookUp(id)]);
  const all = next ? (await get<Shown>(path`/document/${id}/show`, { any_end: "true" })).relations : [];
  const kinds = all.filter((kind) => !direction || (kind.direction === direction && kind.predicate === predicate));
  // Else a large kind would crowd out the small ones.
  const samples = await Promise.all(
    (direction ? [] : kinds.slice(0, MOST_KINDS_SAMPLED)).map(({ direction, predicate }) =>
      read(SAMPLE, { direction, predicate }),
    ),
  );
  const piece = walkedPiece([...items, ...samples.flatMap((sample) => sample.items)]);
  const unread =
    kinds.reduce((total, kind) => total + kind.count, 0) - new Set(piece.links.map((link) => JSON.stringify(link))).size;
  return { ...piece, nodes: items.length > 0 ? [centre, ...piece.nodes] : [], unread: [id, Math.max(unread, 0)] };
}

export async function readPath(from: string, to: string): Promise<Piece> {
  return walkedPiece((await getMany<Walked>("/path", { from, to }, MOST_OF_A_PIECE)).items);
}

/** Of a run that has nothing to show, as when its document is retracted, not even the target is drawn. */
function withoutLoneRoot(piece: Piece): Piece {
  return piece.nodes.length > 1 ? piece : { ...piece, nodes: [] };
}

export interface Reading {
  pieces: Piece[];
  /** How many named something that is no longer there. */
  missing: number;
  /** How many traces still run. */
  running: number;
  /** The traces that the user has added. */
  others: Trace[];
}

export class PieceReader {
  private kept = new Map<string, Piece | undefined>();
  private readonly ended = new Map<string, Trace | undefined>();

  forget(): void {
    this.kept = new Map();
    this.ended.clear();
  }

  /** `own` is the trace that the view is about, and comes first. Of a trace, enough is read for `nodes`. */
  async read(workspace: Workspace, own: Trace | undefined, nodes: number): Promise<Reading> {
    const docs = workspace.all("doc");
    const others = await Promise.all(workspace.all("trace").map((id) => this.traceOf(id)));
    const traces = [own, ...others].flatMap((trace) => trace ?? []);
    const { kept } = this;
    const inUse = new Set<string>();
    const once = async (question: unknown[], read: () => Promise<Piece>): Promise<Piece | undefined> => {
      const key = JSON.stringify(question);
      inUse.add(key);
      if (!kept.has(key)) kept.set(key, await unlessMissing(read()));
      return kept.get(key);
    };
    const pieces = await Promise.all([
      // Shared work goes on without a change in the trace that waits for it.
      ...traces.map((trace) =>
        once([trace, nodes, trace.waiting_on.length > 0 && Date.now()], () =>
          readTrace(trace, RECORDS_PER_NODE * nodes).then(trace === own ? undefined : withoutLoneRoot),
        ),
      ),
      ...docs.map((id) => once(["doc", id], () => readDocument(id))),
      once(["among", docs], () => readRelationsAmong(docs)),
      ...workspace.openings().map((opening) => once(["open", opening], () => readOpening(opening))),
      ...workspace
        .all("path")
        .map(listIn)
        .map(([from, to]) => once(["path", from, to], () => readPath(String(from), String(to)))),
    ]);
    for (const key of kept.keys()) if (!inUse.has(key)) kept.delete(key);
    return {
      pieces: pieces.flatMap((found) => found ?? []),
      missing: [...pieces, ...others].filter((found) => !found).length,
      running: traces.filter(({ state }) => state === "running").length,
      others: others.flatMap((trace) => trace ?? []),
    };
  }

  private async traceOf(id: string): Promise<Trace | undefined> {
    if (this.ended.has(id)) return this.ended.get(id);
    const trace = await unlessMissing(get<Trace>(path`/traces/${id}`));
    if (trace?.state !== "running") this.ended.set(id, trace);
    return trace;
  }
}
