// Reads documents of both generations.
import type { Doc, Fields, Link } from "../api/types";
import { shorten } from "../ui/format";

const NAMING_FIELDS = ["record", "url", "ip", "name", "title", "email", "address", "subject", "target", "content"];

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

export function linkOf(relation: Doc): Link {
  return {
    source: textAt(relation, "source") || textAt(relation, "subject"),
    target: textAt(relation, "target") || textAt(relation, "object"),
    predicate: textAt(relation, "predicate"),
  };
}

/** What a person would call it. */
export function labelOf(doc: Doc): string {
  if (doc.dtype === "relation") {
    const { source, predicate, target } = linkOf(doc);
    return shorten(`${source} → ${predicate ?? ""} → ${target}`, 200);
  }
  const person = ["fname", "lname"].map((key) => textAt(doc, key)).join(" ");
  const names = [person, ...NAMING_FIELDS.map((key) => textAt(doc, key))];
  return shorten(names.find((name) => name.trim())?.trim() ?? doc._id, 200);
}
