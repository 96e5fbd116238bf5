#pragma once

#include <vector>

#include "service/activity.hpp"

namespace starflow {

/// Each of `known`, enabled or not, with its settings, its backlog and, unless `activity` is null, what it
/// has done in this process.
json::array list_actors(const Env& env, const std::vector<ActorDefinition>& known, const Activity* activity);

/// How many steps are on the local actors' queues.
std::size_t steps_waiting(const Env& env);

}  // namespace starflow
