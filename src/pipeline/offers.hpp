// Opening steps: an offer passes the guards or records why not, and a step that exists is not opened twice.
#pragma once

#include <vector>

#include "pipeline/step.hpp"
#include "pipeline/trace.hpp"

namespace starflow {

struct Offer {
  /// As it would be written if there were none yet.
  Step step;
  /// A stop that no budget lifts; see lasting_stop.
  std::string_view lasting;
  /// For the trace's record, if this is its first step.
  std::string_view trace_origin = origin::kDocument;
  /// It comes from an update, so content that the actor has seen is a fixed point.
  bool on_update = false;
  /// The input is newly stored, so no step is likely to exist.
  bool fresh = false;
  /// An earlier try may have written the step, and died before what follows from that.
  bool repeat = false;
  /// It is the stored step itself, put to the guards again.
  bool again = false;
};

void offer_steps(const Env& env, std::vector<Offer> offers);

/// For a trace with only some of its first steps written. Once started, it can end before the rest are.
enum class HalfOpened { leave, start };

/// Finishes the opening of those steps that were written. `origins` gives each step's id its trace's origin.
/// Returns the part of it that belongs to the traces that were left.
Document requeue(const Env& env, const Document& origins, HalfOpened half_opened);

/// Puts steps to the guards again, as their traces now stand.
void reconsider(const Env& env, std::vector<Step> steps, bool repeat);

/// All that follows from writing steps: tickets, timers, `stopped` events, and waking other traces. Safe to
/// repeat.
void follow_up(const Env& env, const std::vector<const Step*>& steps);

}  // namespace starflow
