#pragma once

#include <functional>

#include "pipeline/env.hpp"

namespace starflow {

/// Removes the records of traces that ended, and the events that happened, longer ago than the settings keep
/// them. Documents never expire. Returns early once `interrupted` says so.
void expire(const Env& env, const std::function<bool()>& interrupted);

/// Removes the record of what has run on a deleted document, so that one stored under its id later is new.
void forget_input(const Env& env, std::string_view input_id);

}  // namespace starflow
