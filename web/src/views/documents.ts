import { getDocument, getPage, isNotFound } from "../api/client";
import type { Doc, Page } from "../api/types";
import { datasetOf, labelOf } from "../document/read";
import { span } from "../ui/dom";
import { shorten } from "../ui/format";
import { emptyState, filters, heading, typeTag } from "../ui/parts";
import { liveTable } from "../ui/table";
import { link, type View } from "../ui/view";

async function find({ id, ...query }: Record<string, string>): Promise<Page<Doc>> {
  if (!id) return getPage("/documents", query);
  try {
    return { items: [await getDocument(id)], next: null };
  } catch (error) {
    if (isNotFound(error)) return { items: [], next: null };
    throw error;
  }
}

export function documentsView(view: View): void {
  const labels = { dataset: "Dataset", dtype: "Type", id: "Or an exact id" };
  view.root.append(heading("Documents", "Everything that is stored."), filters(view, "documents", labels));
  liveTable<Doc>(view, {
    name: "documents",
    filters: Object.keys(labels),
    load: find,
    key: (doc) => doc._id,
    columns: [
      ["Document", (doc) => link("document", { id: doc._id }, labelOf(doc)), "wide"],
      ["Type", (doc) => typeTag(doc.dtype)],
      ["Dataset", (doc) => shorten(datasetOf(doc), 30)],
      ["Id", (doc) => span("mono muted", shorten(doc._id, 44))],
    ],
    empty: Object.keys(labels).some(view.parameter)
      ? emptyState("documents", "No document matches", "Datasets, types and ids must match exactly.")
      : emptyState("documents", "The store is empty", "Go to Start to submit a target or drop a file."),
  });
}
