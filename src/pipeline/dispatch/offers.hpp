// Opening steps. An offer passes the guards or records why not, and a step that exists is not opened twice.
#pragma once

#include <vector>

#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

/// A way by which a trace has reached a piece of work.
struct Offer {
  /// As it would be written if there were none yet.
  Step step;
  /// A stop by the scope, "retracted" or "fixed-point", which the lineage alone does not tell.
  std::string_view stop;
  /// For the trace's record, if it has none yet.
  std::string_view trace_origin = origin::kDocument;
  /// See Ownership.
  std::string likely_owner;
  /// It comes from an update, so content that the actor has seen is a fixed point.
  bool on_update = false;
  /// The input is newly stored, so neither a step nor a claim is likely to exist.
  bool fresh = false;
  /// It comes from a root or an external actor, and not from a step of the trace.
  bool from_outside = false;
  /// A user has given its root again, so the trace looks whether what it has done still stands.
  bool asks_again = false;
  /// A step that is held or shared is judged again, even if it knows this way.
  bool again = false;

  /// The guard that stops it; empty if none does.
  std::string_view stopped_by(const Budgets& budgets) const;
};

/// Whether it changed any step. `repeat`: an earlier try may have written steps, and died before their
/// tickets.
bool offer_steps(const Env& env, std::vector<Offer> offers, bool repeat);

/// Writes those of a trace's first steps that are missing.
void offer_first_steps(const Env& env, const Trace& trace);

}  // namespace starflow
