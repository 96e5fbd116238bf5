// Steps behind a quota or a pause lie on a list of their actor's, so that however many they are, and however
// long they wait, they cost nothing.
#pragma once

#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Those at whose gates steps wait.
std::vector<std::string> actors_waited_for(Store& store);
/// Up to `most`.
std::size_t count_waiting(Store& store, std::string_view actor, std::size_t most);
/// Queues up to `most` of those that have waited longest.
void release_waiting(const Env& env, std::string_view actor, std::size_t most);

}  // namespace starflow
