// What the operator can do to a trace.
#pragma once

#include <string>

#include "pipeline/env.hpp"

namespace starflow {

// These are false if there is no such trace.
bool cancel_trace(const Env& env, const std::string& trace_id);
/// Resumes a trace from its stopped and cancelled steps. `budgets` names those to raise; Invalid if one is
/// unknown or lower than it was.
bool continue_trace(const Env& env, const std::string& trace_id, const Document& budgets);

/// Brings a trace's steps in line with its record. `repeat`: also queue again those that are open.
void reconcile(const Env& env, const std::string& trace_id, bool repeat);

}  // namespace starflow
