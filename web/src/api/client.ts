import { askForKey, authorization } from "./key";
import type { Doc, Page } from "./types";

type Query = Record<string, string>;

export class ApiError extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** A template tag that makes each value one segment of a path. */
export function path(parts: TemplateStringsArray, ...names: string[]): string {
  if (names.some((name) => /^\.{0,2}$/.test(name))) {
    throw new ApiError(404, "A browser cannot ask for an id that is empty, “.” or “..”.");
  }
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** Leaves out empty values. */
export function withQuery(base: string, query: Query): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text ? `${base}?${text}` : base;
}

/** Throws unless the answer is a success. On a 401 it waits for the key, and tries again. */
export async function request(method: string, url: string, body?: BodyInit): Promise<Response> {
  for (;;) {
    const headers = authorization();
    const response = await fetch(url, { method, body, headers, cache: "no-store" }).catch(() => {
      throw new ApiError(0, "The server does not answer.");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const error = (await response.json().catch(() => ({}))) as { msg?: string };
      throw new ApiError(response.status, error.msg ?? `The server answered ${response.status}.`);
    }
    if (headers.Authorization === authorization().Authorization) await askForKey();
  }
}

export async function get<Answer>(url: string): Promise<Answer> {
  return (await (await request("GET", url)).json()) as Answer;
}

export async function post<Answer>(url: string, body?: BodyInit): Promise<Answer> {
  return (await (await request("POST", url, body)).json()) as Answer;
}

/** Keeps the digits of 64-bit integers, which a JavaScript number would round, where the browser can. */
export async function getDocument(id: string): Promise<Doc> {
  const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
  const text = await (await request("GET", path`/document/${id}`)).text();
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    rawJSON && context && Number.isInteger(value) && !Number.isSafeInteger(value) ? rawJSON(context.source) : value,
  ) as Doc;
}

export async function getPage<Item>(url: string, query: Query): Promise<Page<Item>> {
  const { next, ...list } = await get<{ next: string | null }>(withQuery(url, query));
  return { items: Object.values<Item[]>(list)[0] ?? [], next };
}

/** Reads page after page, until the end or `most` items. `next` tells which it was. */
export async function getMany<Item>(url: string, query: Query, most: number): Promise<Page<Item>> {
  const all: Page<Item> = { items: [], next: null };
  do {
    const page = await getPage<Item>(url, { ...query, limit: "1000", after: all.next ?? "" });
    all.items.push(...page.items);
    all.next = page.next;
  } while (all.next && all.items.length < most);
  return all;
}
