#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Emits the `domain` or `host` of a `url`, of a target, or of the stored document that a target names.
void enrich_domain(Context& step);

}  // namespace starflow
