// What the operator can do to a trace. Cancel and continue are each one write of its record. Its steps
// follow, and `tend_traces` sees to those that are missed.
#pragma once

#include <string>

#include "pipeline/records/env.hpp"

namespace starflow {

// These do nothing if there is no such trace.
void cancel_trace(const Env& env, const std::string& trace_id);
/// Resumes a trace from its stopped and cancelled steps. `budgets` names those to raise; Invalid if one is
/// unknown or lower than it was.
void continue_trace(const Env& env, const std::string& trace_id, const Document& budgets);

/// Opens a failed step again, and has the traces that it failed follow it again. False if its record is gone.
bool replay_step(const Env& env, const std::string& id_of_step);

/// For one page of a list of traces, from `cursor` on: stores the end of each, or brings its steps in line
/// with its record. Moves `cursor` on, to empty after the last page. Returns how many have ended.
std::size_t tend_traces(const Env& env, std::string_view list, std::string& cursor);

}  // namespace starflow
