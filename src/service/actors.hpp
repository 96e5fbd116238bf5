#pragma once

#include <vector>

#include "service/activity.hpp"

namespace starflow {

/// Where the count of the steps that wait for one actor stops.
inline constexpr std::size_t kMostCountedWaiting = 1000;

/// Each of `known`, enabled or not, with its settings, its quotas, its backlog and, unless `activity` is
/// null, what it has done in this process.
json::array list_actors(const Env& env, const std::vector<LocalActor>& known, const Activity* activity);

/// How many steps are on the local actors' queues.
std::size_t steps_waiting(const Env& env);

}  // namespace starflow
