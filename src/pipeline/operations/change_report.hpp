// A target that reports changes keeps a baseline: what each step gave when it last succeeded in full. A
// firing replaces the steps that it has seen through, and the difference is between what the two lead to from
// the target.
#pragma once

#include "pipeline/records/operation.hpp"

namespace starflow {

/// Does nothing while the firing runs.
void carry_out_report(const Env& env, const Operation& report);

}  // namespace starflow
