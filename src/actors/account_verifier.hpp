#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Asks each site in the operator's list whether a user name exists there.
ActorDefinition account_verifier();

}  // namespace starflow
