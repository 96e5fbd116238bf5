#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Looks up a domain, and yields its addresses and the hosts and domains that its records name.
ActorDefinition dns_resolver();

}  // namespace starflow
