#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// Posts each document that it subscribes to.
LocalActor webhook();

}  // namespace starflow
