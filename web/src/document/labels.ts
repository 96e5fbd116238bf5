import { getDocument, isNotFound } from "../api/client";
import { labelOf, textAt } from "./read";

export interface Named {
  label: string;
  dtype: string;
  actor: string;
}

const MOST_KEPT = 2000;
const known = new Map<string, Promise<Named>>();

/** What to show for a document of which only the id is at hand. It is asked for once. */
export function lookUp(id: string): Promise<Named> {
  if (known.size > MOST_KEPT) known.clear();
  const named =
    known.get(id) ??
    getDocument(id).then(
      (doc) => ({ label: labelOf(doc), dtype: doc.dtype, actor: doc.dtype === "target" ? textAt(doc, "actor") : "" }),
      (error: unknown) => {
        if (!isNotFound(error)) known.delete(id);
        return { label: id, dtype: "", actor: "" };
      },
    );
  known.set(id, named);
  return named;
}
