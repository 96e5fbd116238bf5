// From `ran` to `done`. A step closes only after its outputs are stored and their steps are open, so a trace
// with no open step has ended.
#pragma once

#include <vector>

#include "pipeline/step.hpp"

namespace starflow {

/// Stores each step's pending outputs, or else offers its recorded ones on again, and closes it. The outputs
/// are lent to ingest, and are back in `pending` if this throws. `repeat`: an earlier try may have done a
/// part. Returns those that it left alone, because another writer had changed them.
std::vector<const Step*> apply_steps(const Env& env, const std::vector<Step*>& ran, bool repeat);

/// Offers on what steps yielded earlier, from their present lineage.
void walk_yields(const Env& env, const std::vector<Step*>& steps, bool repeat);

}  // namespace starflow
