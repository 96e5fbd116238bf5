#include "pipeline/records/trace.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"

namespace starflow {
namespace {

constexpr auto kTraceFields = [](auto& field, auto& trace) {
  field("id", trace.id);
  field("link", trace.root_id);
  field("origin", trace.origin);
  field("at", trace.started);
  field("asked_again", trace.asked_again);
  field("void_by", trace.void_by);
  field("rootless", trace.rootless);
  field("first_steps", trace.first_steps);
  field("fed_until", trace.fed_until);
  field("raised", trace.raised);
  field("cancelled", trace.cancelled);
  field("epoch", trace.epoch);
  field("list", trace.end);
  field("entries_at_end", trace.entries_at_end);
};

}  // namespace

Record Trace::to_record() const {
  Record record{trace_key(id), rev, write_fields(*this, kTraceFields)};
  record.body.emplace("list", cancelled || epoch > 0 ? kSteeredTraces : kRunningTraces);
  if (budgets != Budgets{}) record.body["budgets"] = to_object(budgets);
  return record;
}

Trace Trace::from_record(Record record) {
  Trace trace = read_fields(record.body, Trace{.rev = std::move(record.rev)}, kTraceFields);
  trace.budgets = budgets_in(object_at(record.body, "budgets"), {});
  if (trace.end == kRunningTraces || trace.end == kSteeredTraces) trace.end.clear();
  return trace;
}

Trace Trace::starting_at(const Lineage& lineage, std::string_view trace_origin, Millis now) {
  return {.id = lineage.trace_id,
          .root_id = lineage.root_id,
          .origin = std::string(trace_origin),
          .started = now,
          .budgets = lineage.budgets,
          .rootless = !lineage.is_root()};
}

std::string trace_key(std::string_view trace_id) {
  // A batch asks for the same few many times over.
  thread_local std::string last_id;
  thread_local std::string last_key;
  if (last_key.empty() || last_id != trace_id) {
    last_key = hash_parts({trace_id}, 20);
    last_id = trace_id;
  }
  return last_key;
}

Trace load_trace(const Env& env, const std::string& trace_id) {
  auto record = get_one(env.store, Table::traces, trace_key(trace_id));
  return record ? Trace::from_record(std::move(*record)) : Trace{};
}

void change_traces(const Env& env, const std::set<std::string>& trace_ids,
                   const std::function<bool(Trace&)>& change) {
  modify(env.store, Table::traces, map_to(trace_ids, trace_key), [&](Document& body) {
    Trace trace = Trace::from_record({.body = body});
    return change(trace) && (body = trace.to_record().body, true);
  });
}

void relist_entered(const Env& env, const std::set<std::string>& trace_ids) {
  change_traces(env, trace_ids, [&](Trace& trace) {
    return std::exchange(trace.end, {}).empty() ||
           count_of(env.store.tally(std::span(&trace.id, 1)).front(), "entries") > trace.entries_at_end;
  });
}

void TraceBook::load(const Env& env) {
  auto records = get_records(env.store, Table::traces,
                             map_to(traces_, [](const auto& entry) { return trace_key(entry.first); }));
  auto record = records.begin();
  for (auto& [id, trace] : traces_) {
    if (auto& found = *record++) trace = Trace::from_record(std::move(*found));
  }
}

void TraceBook::create(const Env& env, std::map<std::string, Trace> traces) {
  const auto results = put_records(
      env.store, Table::traces, map_to(traces, [](const auto& entry) { return entry.second.to_record(); }));
  for (auto& entry : traces) traces_[entry.first] = std::move(entry.second);
  if (!std::ranges::all_of(results, &Written::stored)) load(env);
}

std::int64_t count_of(const Counts& counts, std::string_view name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

Counts budgets_spent(const Env& env, const std::set<std::string>& accounts) {
  if (accounts.empty()) return {};
  Counts spent;
  auto account = accounts.begin();
  for (const Counts& sums : env.store.tally(std::vector(accounts.begin(), accounts.end())))
    spent[*account++] = count_of(sums, "derived") + count_of(sums, "looped") + count_of(sums, kAccountSum);
  return spent;
}

}  // namespace starflow
