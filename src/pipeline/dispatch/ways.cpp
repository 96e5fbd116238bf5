#include "pipeline/dispatch/ways.hpp"

#include <algorithm>

#include "model/guards.hpp"

namespace starflow {
namespace {

std::string_view stop_on(const Lineage& way, const Step& step, const Trace& trace) {
  return guard_stop(way, trace.budgets_for(way), step.actor, step.repeatable, {});
}

// Keeps each way that is the best in some respect, so that the order of arrival does not matter.
// False if the way adds nothing.
bool add_way(Step& step, const Lineage& way, const Registry& actors) {
  auto& ways = step.other_lineages;
  const auto covers = [&](const Lineage& known) { return goes_as_far(known, way, actors); };
  if (covers(step.lineage) || std::ranges::any_of(ways, covers)) return false;
  auto kept = ways;
  kept.push_back(step.lineage);
  std::erase_if(kept, [&](const Lineage& known) { return goes_as_far(way, known, actors); });
  if (kept.size() == kMostWays) return false;
  step.lineage = way;
  ways = std::move(kept);
  return true;
}

void put_best_way_first(Step& step, const Trace& trace) {
  const auto rank = [&](const Lineage& way) {
    const std::string_view reason = stop_on(way, step, trace);
    return std::tuple(reason == stop::kCycle, !reason.empty(), way.depth, way.hop);
  };
  for (auto& other : step.other_lineages) {
    if (rank(other) < rank(step.lineage)) std::swap(other, step.lineage);
  }
}

// Leaves the step `open` if it passes the guards, and else `stopped` or `cancelled`. False if it stays as it
// was.
bool judge(Step& step, std::string_view reason, const Trace& trace) {
  const StepState passed = trace.cancelled ? StepState::cancelled : StepState::open;
  const StepState next = reason.empty() ? passed : StepState::stopped;
  step.epoch = trace.epoch;
  if (step.is_skipped() && step.state == next && step.reason == reason) return false;
  step.become(next, reason);
  return true;
}

}  // namespace

std::string_view Offer::stopped_by(const Budgets& budgets) const {
  if (stop == stop::kFixedPoint) return stop;
  return guard_stop(step.lineage, budgets, step.actor, step.repeatable, stop);
}

bool goes_as_far(const Lineage& way, const Lineage& other, const Registry& actors) {
  const auto is_barred_only_here = [&](const std::string& name) {
    if (std::ranges::count(actors_passed(other), name) > 0) return false;
    const auto* actor = actors.find(name);
    return actor != nullptr && !actor->repeatable;
  };
  return way.depth <= other.depth && way.hop <= other.hop && way.scope == other.scope &&
         std::ranges::none_of(actors_passed(way), is_barred_only_here);
}

void Draft::take(const Offer& offer, const Trace& trace, const Registry& actors) {
  if (!step) {
    step = std::make_unique<Step>(offer.step);
    changed = judge(*step, offer.stopped_by(trace.budgets_for(offer.step.lineage)), trace);
    needs_owner = step->state == StepState::open;
    return;
  }
  if (!offer.stop.empty()) return;
  const bool is_stale =
      step->has_expired(trace.asked_at()) || (!step->void_by.empty() && step->voided_at <= trace.asked_again);
  bool is_new = add_way(*step, offer.step.lineage, actors);
  // The config has changed.
  if (offer.step.repeatable && !step->repeatable) is_new = step->repeatable = true;
  const bool has_other_budget =
      step->reason == stop::kDocuments && step->lineage.branch != offer.step.lineage.branch;
  const bool was_continued = step->is_held() && step->epoch < trace.epoch;
  const bool is_asked_anew = !offer.again || (was_continued && step->is_stopped_by_config());
  if (step->reason == stop::kBenign || (step->reason == stop::kTlp && !step->marking.empty())) {
    // It was stopped for what it is about, and no other way changes that.
    changed = changed || is_new;
    if (!is_asked_anew) return;
    is_new = true;
  } else if (is_scope_stop(step->reason) || step->reason == stop::kDeleted ||
             step->reason == stop::kRetracted || has_other_budget) {
    // What stopped its earlier ways may not stop this one.
    if (!is_asked_anew && !is_new) return;
    step->lineage = offer.step.lineage;
    step->other_lineages.clear();
    is_new = true;
  }
  is_new =
      is_new || is_stale || (!step->is_open() && !step->is_skipped() && step->changed < trace.asked_again);
  if (!is_new && !offer.again) return;
  put_best_way_first(*step, trace);
  const bool was_cut = step->state == StepState::done && step->outputs.cut > 0 &&
                       step->outputs.fanout < trace.budgets_for(step->lineage).max_fanout;
  const bool runs_again = (was_cut || is_stale) && !trace.cancelled;
  changed = changed || is_new || was_continued;

  if (step->is_skipped() || runs_again) {
    if (runs_again) step->attempts = 0, step->become(StepState::open);
    changed = judge(*step, stop_on(step->lineage, *step, trace), trace) || changed;
    needs_owner = step->state == StepState::open;
  } else if (step->state == StepState::ran || step->state == StepState::done ||
             step->state == StepState::shared) {
    step->epoch = trace.epoch;
    step->following = step->following || is_new || was_continued;
    needs_owner = needs_owner || (offer.again && step->state == StepState::shared && !trace.cancelled);
  }
}

}  // namespace starflow
