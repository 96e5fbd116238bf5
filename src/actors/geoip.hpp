#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// An address's autonomous system and place, from the operator's MaxMind DB files.
LocalActor geoip();

}  // namespace starflow
