#pragma once

#include <vector>

#include "ports/local_actor.hpp"

namespace starflow {

/// Every actor that comes with Starflow, with its defaults.
std::vector<LocalActor> builtin_actors();

}  // namespace starflow
