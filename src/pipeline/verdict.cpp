#include "pipeline/verdict.hpp"

#include <algorithm>
#include <array>

#include "model/guards.hpp"
#include "pipeline/records.hpp"

namespace starflow {
namespace {

TraceState state_by(const Trace& trace, const Counts& counts) {
  if (count_of(counts, "open") > 0 || trace.resuming) return TraceState::running;
  if (trace.cancelled) return TraceState::cancelled;
  // Steps are still marked cancelled only while a `continue` is about to reopen them.
  if (count_of(counts, "cancelled") > 0) return TraceState::running;
  if (count_of(counts, "failed") > 0) return TraceState::failed;
  const auto is_truncation = [](const auto& count) {
    return count.first.starts_with("stop:") && is_budget_stop(count.first.substr(5));
  };
  return std::ranges::any_of(counts, is_truncation) ? TraceState::truncated : TraceState::complete;
}

}  // namespace

std::string_view state_name(TraceState state) {
  constexpr std::array<std::string_view, 5> kNames = {"running", "cancelled", "failed", "truncated",
                                                      "complete"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::vector<Verdict> read_verdicts(const Env& env, const std::vector<std::string>& trace_ids) {
  if (trace_ids.empty()) return {};
  // The record comes first: it is written after a trace's first steps.
  TraceBook traces;
  for (const auto& id : trace_ids) traces.want(id);
  traces.load(env);
  auto tallies = env.store.tally(trace_ids);

  std::vector<Verdict> verdicts;
  verdicts.reserve(trace_ids.size());
  for (std::size_t i = 0; i < trace_ids.size(); ++i) {
    const Trace& trace = traces.at(trace_ids[i]);
    const TraceState state = state_by(trace, tallies[i]);
    verdicts.push_back({trace, std::move(tallies[i]), state});
  }
  if (env.store.atomic()) return verdicts;

  // A reading across shards can miss both a step that closed and the child that it opened. Then the next
  // differs.
  const auto again = env.store.tally(trace_ids);
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (count_of(again[i], "writes") != count_of(verdicts[i].counts, "writes"))
      verdicts[i].state = TraceState::running;
  }
  return verdicts;
}

}  // namespace starflow
