// Has the server read a file or a text: as indicators in some format, or as documents.
import { call, isRefusal, withQuery } from "../api/client";
import type { BulkReport, Counts, ImportReport, LineError } from "../api/types";
import { sum } from "../ui/format";

export const DOCUMENTS = "documents";
export const FORMATS = {
  text: "Text, with indicators anywhere",
  list: "A list, one value a line",
  csv: "CSV",
  html: "A web page",
  eml: "An email",
  stix: "STIX 2",
  misp: "MISP",
  [DOCUMENTS]: "Documents, as JSON",
};

export interface Settings {
  format: string;
  dataset?: string;
  column?: string;
  passive?: boolean;
  storesOnly?: boolean;
}

/** The two routes' reports, in one shape. */
export interface Reading
  extends Partial<Pick<ImportReport, "indicators" | "skipped" | "repeats" | "relations" | "trace_id" | "source_id">> {
  format: string;
  found: Counts;
  refused: number;
  errors: LineError[];
  outcomes: Counts;
}

async function readDocuments(file: File, dry_run: string): Promise<Reading> {
  const report = await call<BulkReport>("POST", withQuery("/documents/bulk", { details: "true", dry_run }), {
    body: file,
    long: true,
  });
  return { ...report, format: DOCUMENTS, refused: report.failed };
}

async function readIndicators(file: File, name: string, settings: Settings, dry_run: string): Promise<Reading> {
  const { format, dataset = "", column = "", passive, storesOnly } = settings;
  const query = { name, format, dataset, column, dry_run, passive: passive ? "true" : "", no_actors: storesOnly ? "true" : "" };
  const report = await call<ImportReport>("POST", withQuery("/import", query), { body: file, long: true });
  const { stored = 0, duplicates: duplicate = 0, retracted = 0, dead_letters: refused = 0 } = report;
  return { ...report, refused: report.rejected, outcomes: { stored, duplicate, retracted, refused } };
}

export function read(file: File, settings: Settings, mode: "preview" | "store"): Promise<Reading> {
  const dryRun = mode === "preview" ? "true" : "";
  return settings.format === DOCUMENTS ? readDocuments(file, dryRun) : readIndicators(file, file.name, settings, dryRun);
}

function unlessRefused(reading: Promise<Reading>): Promise<Reading | undefined> {
  return reading.catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    return undefined;
  });
}

/** A preview in the format that the name suggests. JSON may be STIX, MISP or documents, whatever its name. */
export async function previewAsFound(file: File): Promise<Reading> {
  const isNamedJson = /\.(json|jsonl|ndjson)$/i.test(file.name);
  if (isNamedJson || /^\s*(\[\s*)?\{/.test(await file.slice(0, 1000).text())) {
    const shaped = await unlessRefused(readIndicators(file, ".json", { format: "" }, "true"));
    if (shaped) return shaped;
    const documents = readDocuments(file, "true");
    if (isNamedJson || sum((await unlessRefused(documents))?.found) > 0) return documents;
  }
  return read(file, { format: "" }, "preview");
}
