// The API's answers, as far as the console reads them.

export type Fields = Record<string, unknown>;

export interface Doc extends Fields {
  _id: string;
  dtype: string;
}

export type Budget = "max_depth" | "max_hops" | "max_documents" | "max_fanout";

export interface Trace {
  id: string;
  root_id: string;
  state: string;
  origin: string;
  started: string;
  budgets: Record<Budget, number>;
  counts: Record<"open" | "done" | "stopped" | "failed" | "cancelled" | "handed_off" | "shared" | "new", number>;
  stops: Record<string, number>;
  waiting_on: string[];
  waiting?: { actor: string; message: string; until: string }[];
}

export interface Step {
  actor: string;
  input_id: string;
  state: string;
  outputs: string[];
  parent_id?: string;
  reason?: string;
  message?: string;
  left_out?: number;
  shared?: boolean;
  owner_state?: string;
}

export interface Link {
  source: string;
  target: string;
  predicate: string | null;
  actor?: unknown;
  trace_id?: string | null;
}

export interface Why {
  chains: { root_id: string; missing?: boolean; links: Link[] }[];
  more_chains: boolean;
  not_run: { actor: string; reason: string; message?: string }[];
}

export interface Actor {
  name: string;
  enabled: boolean;
  on: string[];
  rate: number;
  backlog: number;
  done: number;
  retried: number;
  failed: number;
}

export interface Schedule {
  id: string;
  actor: string;
  target: string;
  dataset: string;
  every: number;
  next: string;
  last_trace: string;
}

export interface DeadLetter {
  id: string;
  time: string;
  reason: string;
  message: string;
  routing_key: string;
  body?: string;
  body_base64?: string;
  actor?: string;
  trace_id?: string;
}

export interface BulkResult {
  total: number;
  succeeded: number;
  failed: number;
  dead_letters: number;
  errors: { index: number; msg: string }[];
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}
