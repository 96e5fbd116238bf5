#include "pipeline/traces/status.hpp"

#include "model/fields.hpp"
#include "model/guards.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {
namespace {

bool has_stored_end(const TraceStatus& status) {
  return !status.trace.end.empty() && count_of(status.counts, "entries") <= status.trace.entries_at_end;
}

TraceState state_of(const TraceStatus& status, Millis now) {
  const Counts& counts = status.counts;
  if (has_stored_end(status)) return enum_named<TraceState>(kTraceStateNames, status.trace.end);
  if (count_of(counts, "open") + count_of(counts, "following") > 0 || status.lacks_first_steps() ||
      status.trace.fed_until > now)
    return TraceState::running;
  if (status.trace.cancelled) return TraceState::cancelled;
  if (status.is_being_continued()) return TraceState::running;
  if (count_of(counts, "failed") + count_of(counts, "failed_below") + status.trace.fed_until > 0)
    return TraceState::failed;
  const auto is_truncation = [](const auto& count) {
    return count.first.starts_with("stop:") && is_budget_stop(count.first.substr(5));
  };
  return std::ranges::any_of(counts, is_truncation) ? TraceState::truncated : TraceState::complete;
}

}  // namespace

std::string_view state_name(TraceState state) { return kTraceStateNames.at(static_cast<std::size_t>(state)); }

bool TraceStatus::is_being_continued() const {
  return std::ranges::any_of(counts, [&](const auto& count) {
    return count.first.starts_with("held:") && std::stoll(count.first.substr(5)) < trace.epoch;
  });
}

std::vector<std::string> TraceStatus::actors_waited_for() const {
  std::vector<std::string> actors;
  for (const auto& count : counts) {
    if (count.first.starts_with(kWaitingFor)) actors.push_back(count.first.substr(kWaitingFor.size()));
  }
  return actors;
}

std::vector<TraceStatus> read_statuses(const Env& env, const std::vector<std::string>& trace_ids) {
  TraceBook traces;
  for (const auto& id : trace_ids) traces.want(id);
  traces.load(env);
  auto tallies = trace_ids.empty() ? std::vector<Counts>() : env.store.tally(trace_ids);
  auto statuses = map_to(trace_ids, [&, tally = tallies.begin()](const std::string& id) mutable {
    TraceStatus status{traces.at(id), std::move(*tally++)};
    status.state = state_of(status, env.clock.now());
    return status;
  });
  // A server that has stalled may yet repeat a write. It must not take back an end that someone has read.
  try {
    if (needs_write_ahead(env.store)) store_ends(env, statuses);
  } catch (const Unavailable&) {
    // The store can be read and not written, so the ends that are not stored must wait.
    for (auto& status : statuses) {
      if (!has_stored_end(status)) status.state = TraceState::running;
    }
  }
  return statuses;
}

void store_ends(const Env& env, std::vector<TraceStatus>& statuses) {
  std::vector<TraceStatus*> ending;
  for (auto& status : statuses) {
    if (status.state != TraceState::running && !status.trace.id.empty() && !has_stored_end(status))
      ending.push_back(&status);
  }
  if (ending.empty()) return;
  // A reading across shards can miss both a step that closed and the child that it opened. Then the next
  // differs.
  const auto again = env.store.tally(map_to(ending, [](auto* status) { return status->trace.id; }));
  for (std::size_t i = 0; i < ending.size(); ++i) {
    if (count_of(again[i], "writes") != count_of(ending[i]->counts, "writes"))
      ending[i]->state = TraceState::running;
  }
  std::erase_if(ending, [](const auto* status) { return status->state == TraceState::running; });
  const auto results = put_records(env.store, Table::traces, map_to(ending, [](const TraceStatus* status) {
                                     Trace ended = status->trace;
                                     ended.end = state_name(status->state);
                                     ended.entries_at_end = count_of(status->counts, "entries");
                                     ended.first_steps.clear();
                                     return ended.to_record();
                                   }));
  for (std::size_t i = 0; i < ending.size(); ++i) {
    if (results[i].stored()) continue;
    // Another reader was first, or the trace has been continued or cancelled.
    const Trace now = load_trace(env, ending[i]->trace.id);
    if (now.end != state_name(ending[i]->state) || now.epoch != ending[i]->trace.epoch)
      ending[i]->state = TraceState::running;
  }
}

}  // namespace starflow
