// A trace does not copy the work that it shares. It walks the steps of those who did it, under its own
// guards.
#pragma once

#include "pipeline/dispatch/claims.hpp"
#include "pipeline/dispatch/offers.hpp"

namespace starflow {

/// A piece of work that the walking trace comes to.
struct Encounter {
  /// The walker's own step, as it would be offered there.
  const Offer& offer;
  /// The step of whoever came this way before.
  const Step& listed;
  /// See Ownership.
  const Step* doer = nullptr;
  /// The guard that stops the walker here, if one does.
  std::string_view stop;
  /// The walk has reached its bound, and does not look below.
  bool too_far = false;
};

/// Visits the work of the trace's steps `tops`, and all that lies below. A piece of work is visited again
/// only by a way that may lead further. It ends early if `visit` returns false.
void walk_below(const Env& env, std::span<const Step> tops, const Trace& trace,
                const std::function<bool(const Encounter&)>& visit);

}  // namespace starflow
