#pragma once

#include <functional>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Removes the records of traces that ended, the marks of deletes, and the events, that are older than the
/// settings keep them. Documents never expire. Returns early once `interrupted` says so.
void expire(const Env& env, const std::function<bool()>& interrupted);

}  // namespace starflow
