// Reads documents of all generations.
import type { Doc, Fields, Link } from "../api/types";
import { shorten } from "../ui/format";

const NAMING_FIELDS = [
  "record",
  "url",
  "ip",
  "name",
  "title",
  "email",
  "address",
  "subnet",
  "cve",
  "username",
  "subject",
  "target",
  "content",
  "message",
  "content_hash",
];
const MOST_SOURCES = 20;
const NAMESPACE = "org.starintel/core@1/";

export function objectAt(fields: Fields, key: string): Fields {
  const value = fields[key];
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function textAt(fields: Fields, key: string): string {
  const found = [fields[key], objectAt(fields, "data")[key]].find((value) => typeof value === "string");
  return found ?? "";
}

export function lineageOf(doc: Doc): Fields {
  return objectAt(objectAt(doc, "extensions"), "star_server");
}

export function datasetOf(doc: Doc): string {
  return typeof doc.dataset === "string" ? doc.dataset : "default";
}

export function annotationOf(doc: Doc): { tags: string[]; note: string } {
  const { tags, note } = objectAt(objectAt(doc, "extensions"), "starflow");
  return { tags: Array.isArray(tags) ? tags.map(String) : [], note: typeof note === "string" ? note : "" };
}

/** An end is an id, an object that refers to one, or a list of either. */
function idsIn(end: unknown): string[] {
  if (Array.isArray(end)) return [...new Set(end.flatMap(idsIn))];
  const named =
    typeof end === "object" && end !== null
      ? ["document_id", "id", "entity_id", "external_id"].map((key) => (end as Fields)[key])
      : [end];
  return named.filter((id): id is string => typeof id === "string" && id !== "").slice(0, 1);
}

/** One for each of its targets. */
export function linksOf(relation: Doc): Link[] {
  const data = objectAt(relation, "data");
  const first = (...ends: unknown[]): string[] => ends.map(idsIn).find((ids) => ids.length > 0) ?? [];
  const sources = first(data.subject, data.source, relation.source);
  const written = textAt(relation, "predicate");
  const predicate = written.startsWith(NAMESPACE) ? written.slice(NAMESPACE.length) : written;
  const targets = first(data.object, data.target, relation.target, relation.destination);
  return sources.slice(0, MOST_SOURCES).flatMap((source) => targets.map((target) => ({ source, predicate, target })));
}

/** What a person would call it. */
export function labelOf(doc: Doc): string {
  const [link, ...others] = doc.dtype === "relation" ? linksOf(doc) : [];
  if (link) {
    const rest = others.length > 0 ? ` and ${others.length} more` : "";
    return `${shorten(link.source, 80)} → ${shorten(link.predicate ?? "", 40)} → ${shorten(link.target, 80)}${rest}`;
  }
  const person = ["fname", "lname"].map((key) => textAt(doc, key)).join(" ");
  const asn = doc.asn ?? objectAt(doc, "data").asn;
  const names = [person, ...NAMING_FIELDS.map((key) => textAt(doc, key)), typeof asn === "number" ? `AS${asn}` : ""];
  return shorten(names.find((name) => name.trim())?.trim() ?? doc._id, 200);
}
