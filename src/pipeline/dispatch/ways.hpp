// What an offer does to a step. No I/O.
#pragma once

#include "pipeline/dispatch/offers.hpp"

namespace starflow {

/// The most lineages that are kept for one step.
inline constexpr std::size_t kMostWays = 16;

/// Whether a trace gets at least as far from `way` as from `other`.
bool goes_as_far(const Lineage& way, const Lineage& other, const Registry& actors);

/// A step as the offers so far have left it.
struct Draft {
  std::unique_ptr<Step> step;
  bool changed = false;
  /// It is to run unless another trace does the work.
  bool needs_owner = false;

  void take(const Offer& offer, const Trace& trace, const Registry& actors);
};

}  // namespace starflow
