#pragma once

#include "pipeline/records/operation.hpp"

namespace starflow {

/// Erases the "dataset" of its details. The documents go last, since a repeat finds the rest by them. It
/// reads all steps, visits and dead letters.
Document carry_out_erasure(const Env& env, const Operation& erasure);

}  // namespace starflow
