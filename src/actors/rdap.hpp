#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// What the registries hold on a domain, an address, a network or an AS.
LocalActor rdap();

}  // namespace starflow
