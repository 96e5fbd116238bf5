// From storage format 1 to format 2. Each part passes over what it has done already and writes by
// compare-and-set, so an upgrade that was killed is run again, and several processes may run it at once.
#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

/// For a store that is outdated, once no process of the old release uses it.
void upgrade_store(const Env& env);

}  // namespace starflow
