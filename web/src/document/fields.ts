import type { Doc, FieldChange } from "../api/types";
import { type Child, div, h, span } from "../ui/dom";
import { asText, shorten } from "../ui/format";
import { objectAt } from "./read";

const ENVELOPE = new Set([
  "_id",
  "_rev",
  "dtype",
  "extensions",
  "version",
  "schema_version",
  "dateAdded",
  "dateUpdated",
  "date_added",
  "date_updated",
]);
const MOST_FIELDS = 200;
const MOST_CHARACTERS = 2000;

function valueText(value: unknown): string {
  const plainList = Array.isArray(value) && value.every((item) => typeof item === "string");
  return shorten(plainList ? value.join("\n") : asText(value), MOST_CHARACTERS) || "–";
}

/** The type's own fields at a glance, and the whole document on request. */
export function fieldList(doc: Doc): Child {
  const data = Object.entries(objectAt(doc, "data"));
  const flat = Object.entries(doc).filter(([key]) => !ENVELOPE.has(key) && !(key === "data" && data.length > 0));
  const rows = [["id", doc._id] as const, ...data, ...flat].slice(0, MOST_FIELDS);
  const whole = h("pre", { tabIndex: 0 });
  const ontoggle = (): void => whole.replaceChildren(JSON.stringify(doc, null, 2));
  return div(
    "fields",
    h("dl", {}, ...rows.flatMap(([key, value]) => [h("dt", {}, key), h("dd", {}, valueText(value))])),
    h("details", { ontoggle }, h("summary", {}, "All of it, as JSON"), whole),
  );
}

export function changedValues({ old, new: now }: FieldChange): HTMLElement {
  const side = (tag: "del" | "ins", value: unknown): Child =>
    value === undefined ? span("muted", "not set") : h(tag, {}, valueText(value));
  return span("change", side("del", old), " → ", side("ins", now));
}
