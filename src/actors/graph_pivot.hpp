#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Makes targets of the ends of relations, by the rules in its options.
ActorDefinition graph_pivot();

}  // namespace starflow
