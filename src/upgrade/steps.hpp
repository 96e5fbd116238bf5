#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

/// Also records the origins that the steps tell, and makes the records of traces that lack one.
void upgrade_steps(const Env& env);

}  // namespace starflow
