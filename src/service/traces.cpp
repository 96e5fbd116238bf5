#include "service/traces.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/control.hpp"
#include "pipeline/records.hpp"
#include "pipeline/step.hpp"

namespace starflow {
namespace {

Document describe_step(const Step& step) {
  json::array outputs(step.yield.emitted.begin(), step.yield.emitted.end());
  Document described{{"id", step.id},
                     {"actor", step.actor},
                     {"input_id", step.input_id},
                     {"state", step.is_open() ? "open" : state_name(step.state)},
                     {"depth", step.lineage.depth},
                     {"outputs", std::move(outputs)},
                     {"updates", json::array(step.yield.updated.begin(), step.yield.updated.end())}};
  if (!step.lineage.parent_id.empty()) described["parent_id"] = step.lineage.parent_id;
  if (!step.reason.empty()) described["reason"] = step.reason;
  if (!step.message.empty()) described["message"] = step.message;
  if (!step.owner.empty()) described["owner"] = step.owner;
  if (step.yield.cut > 0) described["left_out"] = step.yield.cut;
  if (step.state == StepState::open && step.due != 0) described["due"] = format_time(step.due);
  return described;
}

}  // namespace

Document describe_trace(const Verdict& verdict) {
  Document counts;
  for (const std::string_view name : {"open", "done", "stopped", "failed", "cancelled", "handed_off",
                                      "shared", "derived", "new", "changed", "unchanged", "rejected"}) {
    counts[name] = count_of(verdict.counts, name);
  }
  Document stops;
  for (const auto& [name, count] : verdict.counts) {
    if (name.starts_with("stop:")) stops[name.substr(5)] = count;
  }
  const Trace& trace = verdict.trace;
  return {{"id", trace.id},
          {"root_id", trace.root_id},
          {"state", state_name(verdict.state)},
          {"origin", trace.origin},
          {"started", format_time(trace.started)},
          {"budgets", to_object(budgets_in(trace.raised, trace.budgets))},
          {"counts", std::move(counts)},
          {"stops", std::move(stops)}};
}

std::string trace_meant_by(const Env& env, const std::string& id) {
  if (id.empty() || !is_utf8(id) || get_one(env.store, Table::traces, trace_key(id))) return id;
  const Page latest = env.store.list({.table = Table::traces, .link = id, .newest_first = true, .limit = 1});
  return latest.records.empty() ? id : std::string(string_at(latest.records.front().body, "id"));
}

void require_trace(const Env& env, const std::string& id) {
  if (!get_one(env.store, Table::traces, trace_key(id)))
    throw NotFound(fmt::format("no trace has the id \"{}\"", printable(id)));
}

Document get_trace(const Env& env, const std::string& id) {
  require_trace(env, id);
  return describe_trace(read_verdicts(env, {id}).front());
}

Listing list_traces(const Env& env, const std::string& root_id, const Paging& paging) {
  Page page = env.store.list({.table = Table::traces,
                              .link = root_id,
                              .from = paging.since,
                              .newest_first = true,
                              .after = paging.after,
                              .limit = paging.limit});
  std::vector<std::string> ids;
  ids.reserve(page.records.size());
  for (const auto& record : page.records) ids.emplace_back(string_at(record.body, "id"));
  Listing listing{.next = std::move(page.next)};
  for (const auto& verdict : read_verdicts(env, ids)) {
    if (!verdict.trace.id.empty()) listing.items.emplace_back(describe_trace(verdict));
  }
  return listing;
}

Listing list_steps(const Env& env, const std::string& trace_id, const Paging& paging) {
  Page page = env.store.list({.table = Table::steps,
                              .prefix = step_id_in(trace_id, ""),
                              .after = paging.after,
                              .limit = paging.limit});
  Listing listing{.next = std::move(page.next)};
  for (auto& record : page.records) {
    const Step step = Step::from_record(std::move(record));
    if (step.changed >= paging.since.value_or(0)) listing.items.emplace_back(describe_step(step));
  }
  return listing;
}

Document cancel(const Env& env, const std::string& trace_id) {
  cancel_trace(env, trace_id);
  return get_trace(env, trace_id);
}

Document resume(const Env& env, const std::string& trace_id, const Document& budgets) {
  continue_trace(env, trace_id, budgets);
  return get_trace(env, trace_id);
}

}  // namespace starflow
