#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// The names that an address has in DNS.
LocalActor reverse_dns();

}  // namespace starflow
