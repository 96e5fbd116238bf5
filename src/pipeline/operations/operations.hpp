#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

/// Goes on with the operations whose work began by `until`, oldest first, and drops old drafts. To do so
/// beside a process that is still at one is harmless. One that the store refuses holds up no other: it throws
/// Invalid after them all.
void finish_operations(const Env& env, Millis until);

/// Goes on with those whose trace has ended.
void attend_to_waiting_operations(const Env& env);

}  // namespace starflow
