#include "pipeline/trace.hpp"

#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/records.hpp"

namespace starflow {

bool is_request(std::string_view trace_origin) {
  return trace_origin == origin::kTarget || trace_origin == origin::kFiring;
}

Document Trace::to_json() const {
  Document body{{"id", id}, {"link", root_id}, {"origin", origin}, {"at", started}};
  if (budgets != Budgets{}) body["budgets"] = to_object(budgets);
  if (!raised.empty()) body["raised"] = raised;
  if (cancelled) body["cancelled"] = true;
  if (resuming) body["resuming"] = true;
  if (cut_short) body["cut_short"] = true;
  return body;
}

Trace Trace::from_json(const Document& body) {
  return {.id = std::string(string_at(body, "id")),
          .root_id = std::string(string_at(body, "link")),
          .origin = std::string(string_at(body, "origin")),
          .started = integer_at(body, "at"),
          .budgets = budgets_in(object_at(body, "budgets"), {}),
          .raised = object_at(body, "raised"),
          .cancelled = flag_at(body, "cancelled"),
          .resuming = flag_at(body, "resuming"),
          .cut_short = flag_at(body, "cut_short")};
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

std::vector<std::string> TraceBook::ids() const {
  std::vector<std::string> ids;
  ids.reserve(traces_.size());
  for (const auto& [id, trace] : traces_) ids.push_back(id);
  return ids;
}

void TraceBook::load(const Env& env) {
  if (traces_.empty()) return;
  std::vector<std::string> keys = ids();
  for (auto& key : keys) key = trace_key(key);
  const auto records = env.store.get(Table::traces, keys);
  auto record = records.begin();
  for (auto& [id, trace] : traces_) {
    if (const auto& found = *record++) trace = Trace::from_json(found->body);
  }
}

void TraceBook::introduce(const Lineage& lineage, std::string_view trace_origin, Millis now) {
  Trace& trace = traces_.at(lineage.trace_id);
  if (!trace.id.empty()) return;
  trace = {.id = lineage.trace_id,
           .root_id = lineage.root_id,
           .origin = std::string(trace_origin),
           .started = now,
           .budgets = lineage.budgets};
  missing_.push_back({.id = trace_key(trace.id), .body = trace.to_json()});
}

void TraceBook::create_missing(const Env& env) {
  put_records(env.store, Table::traces, missing_);
  missing_.clear();
}

bool modify_trace(const Env& env, std::string_view trace_id, const std::function<void(Trace&)>& change) {
  return modify(env.store, Table::traces, trace_key(trace_id), [&](Document& body) {
    Trace trace = Trace::from_json(body);
    change(trace);
    const Document before = std::exchange(body, trace.to_json());
    return !same_value(before, body);
  });
}

std::int64_t count_of(const Counts& counts, std::string_view name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace starflow
