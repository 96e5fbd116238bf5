#pragma once

#include <string>
#include <vector>

#include "pipeline/trace.hpp"

namespace starflow {

enum class TraceState { running, cancelled, failed, truncated, complete };
std::string_view state_name(TraceState state);

struct Verdict {
  /// Its id is empty if the trace has no record.
  Trace trace;
  Counts counts;
  TraceState state = TraceState::running;
};

/// Never says that a trace has ended while a step of its own is open.
std::vector<Verdict> read_verdicts(const Env& env, const std::vector<std::string>& trace_ids);

}  // namespace starflow
