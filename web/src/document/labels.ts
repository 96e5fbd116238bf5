// What to show for a document of which only the id is at hand.
import { getDocument, unlessMissing } from "../api/client";
import type { Doc, Trace } from "../api/types";
import { link } from "../ui/address";
import { span } from "../ui/dom";
import { dot } from "../ui/parts";
import { datasetOf, labelOf, textAt } from "./read";

export interface Named {
  id: string;
  label: string;
  /** Empty if it is not stored. */
  dtype: string;
  dataset: string;
  /** These two are a target's. */
  actor: string;
  subject: string;
}

const MOST_KEPT = 2000;
const KEPT_MS = 60_000;
const RERUN = "rerun:";
const known = new Map<string, { named: Promise<Named>; at: number }>();

export function nameOf(id: string, doc?: Doc): Named {
  if (!doc) return { id, label: id, dtype: "", dataset: "", actor: "", subject: "" };
  const ofTarget = (key: string): string => (doc.dtype === "target" ? textAt(doc, key) : "");
  return {
    id,
    label: labelOf(doc),
    dtype: doc.dtype,
    dataset: datasetOf(doc),
    actor: ofTarget("actor"),
    subject: ofTarget("target"),
  };
}

export function lookUp(id: string): Promise<Named> {
  const kept = known.get(id);
  if (kept && Date.now() - kept.at < KEPT_MS) return kept.named;
  if (known.size > MOST_KEPT) known.clear();
  const named = unlessMissing(Promise.resolve(id).then(getDocument)).then((doc) => nameOf(id, doc));
  known.set(id, { named, at: Date.now() });
  named.catch(() => known.delete(id));
  return named;
}

/** For when documents have gone or come back. */
export function forgetNames(): void {
  known.clear();
}

/** What a trace is about. A target that names a stored document stands for that, and a rerun has no document. */
export async function subjectOf({ root_id }: Trace): Promise<Named> {
  const root = await lookUp(root_id);
  if (!root.dtype && root_id.startsWith(RERUN))
    return { ...root, id: "", label: `Run of ${root_id.slice(RERUN.length)} on stored documents` };
  const named = root.subject && root.subject.length <= 512 ? await lookUp(root.subject) : undefined;
  return named?.dtype ? { ...named, actor: root.actor } : root;
}

export function namedLink({ id, label, dtype }: Named): HTMLElement {
  return span("type", dot(dtype), link("document", { id }, label));
}

/** A link to a document, which shows its id until its name is known. */
export function documentLink(id: string): HTMLElement {
  const element = namedLink(nameOf(id));
  lookUp(id).then(
    ({ label, dtype }) => {
      element.firstChild?.replaceWith(dot(dtype));
      element.lastElementChild?.replaceChildren(label);
    },
    () => undefined,
  );
  return element;
}
