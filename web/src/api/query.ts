// Users' text inside a search.

export function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

export function anyOf(field: string, values: string[]): string {
  return `${field}:(${values.map(quoted).join(" OR ")})`;
}

/** The server takes 32 KiB of headers, and a query has at most 1,000 values. */
export function fitsInAddress(query: string): boolean {
  return new URLSearchParams({ query }).toString().length < 28_000 && query.split(" OR ").length < 990;
}
