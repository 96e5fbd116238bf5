#pragma once

#include <array>
#include <string>
#include <vector>

#include "pipeline/records/trace.hpp"

namespace starflow {

enum class TraceState { running, cancelled, failed, truncated, complete };
inline constexpr std::array<std::string_view, 5> kTraceStateNames = {"running", "cancelled", "failed",
                                                                     "truncated", "complete"};
std::string_view state_name(TraceState state);

struct TraceStatus {
  /// Its id is empty if the trace has no record.
  Trace trace;
  Counts counts;
  TraceState state = TraceState::running;

  bool lacks_first_steps() const { return count_of(counts, "entries") < std::ssize(trace.first_steps); }
  /// The actors at whose gates its steps wait, or work that it shares does.
  std::vector<std::string> actors_waited_for() const;
  /// Whether a `continue` has yet to come to one of its held steps.
  bool is_being_continued() const;
};

/// A trace that it gives as ended stays so, until it is continued or entered from outside.
std::vector<TraceStatus> read_statuses(const Env& env, const std::vector<std::string>& trace_ids);

/// Stores the end of each that reads as ended, or else corrects it to `running`.
void store_ends(const Env& env, std::vector<TraceStatus>& statuses);

}  // namespace starflow
