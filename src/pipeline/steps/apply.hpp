// From `ran` to `done`. A step closes only after its outputs are stored and their steps are open, so a trace
// with no open step has ended.
#pragma once

#include <vector>

#include "pipeline/records/step.hpp"

namespace starflow {

/// Stores each step's pending outputs, and closes it. Whether it returns or throws, the outputs are back in
/// `pending`, and the rest of each step is used up.
void apply_steps(const Env& env, const std::vector<Step*>& ran);

/// The same for stored steps, of which an earlier try may have applied a part, and may still be at it.
void take_over_steps(const Env& env, std::vector<Step*> ran);

}  // namespace starflow
