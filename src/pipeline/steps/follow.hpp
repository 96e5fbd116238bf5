// A following step keeps its trace running until the work below it has ended. That work is other traces', or
// the trace's own where it has found a better way to a step that is done.
#pragma once

#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

struct Followed {
  /// Whether any step still follows, and whether any was changed.
  bool waiting = false;
  bool changed = false;
};

/// Whether the process was given the config. If so, work for an actor that it does not have is not taken up.
enum class Actors { all_known, perhaps_unknown };

/// Looks once below each following step: it waits on, takes up the work that nobody does, or ends. One
/// process at a time should, so that not every trace takes up the same work.
Followed follow_steps(const Env& env, Actors actors, const std::function<bool()>& interrupted);

/// Has the traces that a step made fail follow it again.
void follow_replayed(const Env& env, const std::string& id_of_step);

/// For a step of a cancelled trace. False if it has nothing left to do, or only outputs to store.
bool cancel_step(Step& step, const Trace& trace);

}  // namespace starflow
