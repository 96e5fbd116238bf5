#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Guesses user names from the parts of a person's name.
ActorDefinition username_candidates();

}  // namespace starflow
