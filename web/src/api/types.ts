// The API's answers, as far as the console reads them.

export type Fields = Record<string, unknown>;
export type Counts = Record<string, number>;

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
  stops: Counts;
  waiting_on: string[];
  waiting?: (Hold & { actor: string })[];
}

export interface Hold {
  reason: string;
  message: string;
  until: string;
}

export interface Step {
  id: string;
  actor: string;
  input_id: string;
  state: string;
  depth: number;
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
  origins: { trace_id?: string }[];
  not_run: { actor: string; reason: string; message?: string; trace_id?: string }[];
  retracted?: { named: boolean; retractions: Retraction[] };
}

/** The relations of one kind at a document. */
export interface Kind {
  predicate: string;
  direction: "in" | "out";
}

export interface Shown {
  first_seen: string | null;
  last_seen: string | null;
  sightings: { source: string; count: number; last_seen: string | null }[];
  relations: (Kind & { count: number })[];
  more_relations: boolean;
}

export interface Walked {
  id: string;
  document?: Doc;
  from?: string;
  relations?: Kind[];
}

export interface Summary {
  count: number;
  dtypes: Counts;
  datasets: Counts;
  exact: string[];
  retracted: string[];
}

export interface FieldChange {
  field: string;
  old?: unknown;
  new?: unknown;
}

export interface Revision {
  time: string | null;
  change: string;
  by: string;
  fields: FieldChange[];
  trace_id?: string;
  reason?: string;
}

export interface Diff {
  before: string;
  appeared: string[];
  changed: string[];
  gone: string[];
  not_looked_at: string[];
  changes: (FieldChange & { id: string })[];
  relations_appeared: Link[];
  relations_gone: Link[];
}

export interface Retraction {
  id: string;
  time: string;
  state: string;
  key?: string;
  reason?: string;
  ids?: string[];
  named?: number;
  query?: string;
  dtype?: string;
  trace?: string;
  actor?: string;
  rerun?: string;
  removed?: Counts;
  stayed?: Counts;
  removed_ids?: string[];
  stayed_ids?: string[];
}

export interface Rerun {
  inputs: number;
  input_ids: string[];
  trace_id?: string;
}

export interface Actor {
  name: string;
  enabled: boolean;
  on: string[];
  rate: number;
  backlog: number;
  done: number;
  retried: number;
  contacts: string;
  key?: { variable: string; required: boolean; given: boolean };
  quotas: { quota: string; used: number; renews: string }[];
  waiting?: Hold;
  waiting_steps: number;
}

export interface Schedule {
  id: string;
  actor: string;
  target: string;
  dataset: string;
  every: number;
  next: string;
  last_trace: string;
  report_changes?: boolean;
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

export interface LetterCounts {
  count: number;
  reasons: Counts;
  actors: Counts;
  more: boolean;
  after: string;
}

export interface Replayed {
  id: string;
  outcome: string;
  trace_id?: string;
  step?: string;
  msg?: string;
}

export interface LineError {
  line: number;
  msg: string;
}

export interface BulkReport {
  failed: number;
  errors: LineError[];
  found: Counts;
  outcomes: Counts;
}

export interface ImportReport {
  format: string;
  found: Counts;
  skipped: Counts;
  repeats: number;
  relations: number;
  rejected: number;
  errors: LineError[];
  indicators?: { dtype: string; value: string }[];
  source_id: string;
  trace_id?: string;
  stored?: number;
  duplicates?: number;
  retracted?: number;
  dead_letters?: number;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}
