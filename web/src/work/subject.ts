// What an action is about: documents by their ids, or all that a search finds.
import { anyOf } from "../api/query";
import { count } from "../ui/format";

export type Subject = { name: string } & ({ ids: string[] } | { query: string; dataset: string; dtype: string });

export function subjectOfIds(ids: string[]): Subject {
  return { name: count(ids.length, "document"), ids };
}

/** As /retractions and /tags take it. */
export function naming(subject: Subject): object {
  return "ids" in subject ? { values: subject.ids } : asSearch(subject);
}

export function asSearch(subject: Subject): { query: string; dataset?: string; dtype?: string } {
  if ("ids" in subject) return { query: anyOf("_id", subject.ids) };
  return { query: subject.query, dataset: subject.dataset || undefined, dtype: subject.dtype || undefined };
}
