#pragma once

#include <vector>

#include "starflow/actor.hpp"

namespace starflow {

/// Every actor that comes with Starflow, with its defaults.
std::vector<ActorDefinition> builtin_actors();

}  // namespace starflow
