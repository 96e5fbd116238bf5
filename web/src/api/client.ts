// Every request to the server, and what can go wrong with one.
import { askForKey, authorization } from "./key";
import type { Doc, Page } from "./types";

export type Query = Record<string, string | string[]>;

export interface Options {
  body?: BodyInit;
  /** It may rightly take minutes, as an upload or a retraction may. */
  long?: boolean;
}

const PATIENCE_MS = 20_000;
const LONG_PATIENCE_MS = 15 * 60_000;

export class ApiError extends Error {
  /** `status` is zero if there was no answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** Whether the fault lies in what was asked, so that asking again will not help. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}

export async function unlessMissing<Answer>(answer: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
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
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values]
      .flat()
      .filter(Boolean)
      .map((value) => [key, value]),
  );
  return pairs.length > 0 ? `${base}?${new URLSearchParams(pairs).toString()}` : base;
}

/** One request and all of its answer, in bounded time. A long one lasts only while the server shows signs of life. */
async function exchange(url: string, init: RequestInit, long = false): Promise<[Response, Blob]> {
  const giveUp = new AbortController();
  const limit = setTimeout(() => giveUp.abort(), long ? LONG_PATIENCE_MS : PATIENCE_MS);
  const pulse = long ? setInterval(() => void exchange("/health", {}).catch(() => giveUp.abort()), PATIENCE_MS / 2) : undefined;
  try {
    const response = await fetch(url, { ...init, cache: "no-store", signal: giveUp.signal });
    return [response, await response.blob()];
  } catch {
    const cause = giveUp.signal.aborted ? "The server took too long to answer." : "The server does not answer.";
    throw new ApiError(0, init.method === "GET" ? cause : `${cause} It may have done the work all the same.`);
  } finally {
    clearTimeout(limit);
    clearInterval(pulse);
  }
}

async function failure({ status }: Response, body: Blob): Promise<ApiError> {
  const { msg } = await body
    .text()
    .then((text) => JSON.parse(text) as { msg?: string })
    .catch(() => ({ msg: undefined }));
  return new ApiError(status, msg ?? `The server answered ${status}.`);
}

/** Throws unless the answer is a success. On a 401 it waits for the key, and tries again. */
export async function request(
  method: string,
  url: string,
  { body, long }: Options = {},
): Promise<{ headers: Headers; body: Blob }> {
  for (;;) {
    const headers = authorization();
    const [response, answer] = await exchange(url, { method, body, headers }, long);
    if (response.ok) return { headers: response.headers, body: answer };
    if (response.status !== 401) throw await failure(response, answer);
    if (headers.Authorization === authorization().Authorization) await askForKey();
  }
}

/** Keeps the digits of 64-bit integers, which a JavaScript number would round, where the browser can. */
function parse(text: string): unknown {
  const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
  if (!rawJSON || !/\d{16}[,\]}]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? rawJSON(context.source) : value,
  );
}

export async function call<Answer>(method: string, url: string, options?: Options): Promise<Answer> {
  return parse(await (await request(method, url, options)).body.text()) as Answer;
}

export function get<Answer>(url: string, query: Query = {}): Promise<Answer> {
  return call("GET", withQuery(url, query));
}

export function post<Answer>(url: string, fields?: object, { long = false } = {}): Promise<Answer> {
  return call("POST", url, { body: fields && JSON.stringify(fields), long });
}

export function getDocument(id: string): Promise<Doc> {
  return get(path`/document/${id}`);
}

export async function getPage<Item>(url: string, query: Query): Promise<Page<Item>> {
  const { next, ...list } = await get<{ next: string | null }>(url, query);
  return { items: Object.values<Item[]>(list)[0] ?? [], next };
}

export type Pages<Item> = (position: { after: string; limit: string }) => Promise<Page<Item>>;

/** Reads on through short pages, until the end, `most` items, or a bounded number of requests. */
export async function fill<Item>(pages: Pages<Item>, most: number, after = ""): Promise<Page<Item>> {
  const all: Page<Item> = { items: [], next: after };
  for (let left = 30 + most / 100; left > 0 && all.next !== null && all.items.length < most; left--) {
    const page = await pages({ after: all.next, limit: String(Math.min(1000, most - all.items.length)) });
    all.items.push(...page.items);
    all.next = page.next;
  }
  return all;
}

export function getMany<Item>(url: string, query: Query, most: number): Promise<Page<Item>> {
  return fill((position) => getPage<Item>(url, { ...query, ...position }), most);
}
