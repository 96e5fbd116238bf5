#pragma once

#include <functional>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Events that were there before Starflow first ran are not its own to remove. The first call fixes that
/// time, so it must come before the first event is written.
Millis own_events_since(const Env& env);

/// Removes the records of traces that ended, the marks of deletes, and the events, that are older than the
/// settings keep them. Documents never expire. Returns early once `interrupted` says so.
void expire(const Env& env, const std::function<bool()>& interrupted);

}  // namespace starflow
