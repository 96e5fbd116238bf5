#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// Marks what is on the operator's MISP warning lists, and can keep the other actors off it.
LocalActor known_benign();

}  // namespace starflow
