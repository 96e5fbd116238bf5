#include "pipeline/steps/follow.hpp"

#include <fmt/core.h>

#include "model/guards.hpp"
#include "model/json.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/walk.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostNamed = 20;
constexpr std::size_t kMostOffers = 10'000;
constexpr std::size_t kMostRemembered = 10'000;

// What a walk finds. It is the same for every trace that comes to the step with the same room to go on.
struct Findings {
  // Of the top step's work.
  std::string owner;
  // Its stops are counted by the trace that stopped there too, which has them among its own.
  Below below;
  std::map<std::string, Counts> stops_by_trace;
  // The traces with a stopped or cancelled step here, which a better way may lift.
  std::set<std::string> skipping;
  bool has_undone_work = false;
};

class Follower {
 public:
  explicit Follower(const Env& env) : env_(env) {}

  void follow(std::vector<Step>& steps) {
    TraceBook traces;
    for (const Step& step : steps) traces.want(step.lineage.trace_id);
    traces.load(env_);
    const auto tallies = traces.tally(env_);
    std::vector<Step*> changed;
    for (Step& step : steps) {
      const Trace& trace = traces.at(step.lineage.trace_id);
      const bool exhausted =
          budget_spent(tallies.at(step.lineage.trace_id)) >= trace.budgets_for(step.lineage).max_documents;
      if (trace.cancelled ? cancel_step(step, trace) : look_below(step, trace, exhausted))
        changed.push_back(&step);
      result.waiting = result.waiting || step.following;
    }
    result.changed = result.changed || !changed.empty();
    if (!changed.empty()) env_.store.transaction([&] { save_steps(env_, changed); });
  }

  Followed result;

 private:
  // Whether it has changed the step.
  bool look_below(Step& step, const Trace& trace, bool exhausted) {
    const std::string key = room_at(step, trace);
    const auto known = known_.find(key);
    std::vector<Offer> offers;
    const bool must_walk = known == known_.end() || known->second.skipping.contains(trace.id) ||
                           (known->second.has_undone_work && !exhausted);
    if (must_walk && known_.size() >= kMostRemembered) known_.clear();
    const Findings& found = must_walk ? known_[key] = survey(step, trace, exhausted, offers) : known->second;
    bool took_up = false;
    if (!offers.empty()) env_.store.transaction([&] { took_up = offer_steps(env_, offers, false); });
    if (took_up) {
      // The next look finds that work under way, or more that is undone.
      known_.erase(key);
      result.changed = true;
      return false;
    }

    Below below = found.below;
    for (const auto& [trace_id, stops] : found.stops_by_trace) {
      for (const auto& [reason, count] : stops) {
        if (trace_id != trace.id) below.stops[reason] += count;
      }
    }
    if (found.has_undone_work && exhausted)
      below.limited = true, ++below.stops[std::string(stop::kDocuments)];
    step.following = !below.actors.empty();
    if (step.following) below = {.owners = below.owners, .actors = below.actors};
    below.owners.erase(trace.id);
    const bool moved = step.state == StepState::shared && !found.owner.empty() && found.owner != step.owner;
    if (moved) step.owner = found.owner;
    step.epoch = trace.epoch;
    return std::exchange(step.below, below) != below || moved || !step.following;
  }

  std::string room_at(const Step& step, const Trace& trace) const {
    std::string key = step.claim_id() + (step.state == StepState::shared ? step.owner : "own " + trace.id);
    const auto add = [&](const Lineage& way) {
      const Budgets budgets = trace.budgets_for(way);
      key += fmt::format("\n{} {} {} {}", budgets.max_depth - way.depth, budgets.max_hops - way.hop,
                         budgets.max_fanout, to_json(way.scope.to_json()));
      const auto passed = actors_passed(way);
      for (const auto& actor : std::set(passed.begin(), passed.end())) key.append(" ").append(actor);
    };
    add(step.lineage);
    std::ranges::for_each(step.other_lineages, add);
    return key;
  }

  Findings survey(const Step& top, const Trace& trace, bool exhausted, std::vector<Offer>& offers) const {
    Findings found;
    Below& below = found.below;
    std::map<std::string, std::pair<std::string, std::string_view>> held_back;
    std::set<std::string> passed;
    walk_below(env_, std::span(&top, 1), trace, [&](const Encounter& met) {
      const Step& listed = met.listed;
      const Step* doer = met.doer;
      if (&listed == &top && doer != nullptr) found.owner = doer->lineage.trace_id;
      if (listed.is_skipped()) found.skipping.insert(listed.lineage.trace_id);
      // A target may name a document that is out of scope, which shows only when its step begins.
      const bool is_barred =
          listed.reason == stop::kDeleted ||
          (listed.reason == stop::kScope && listed.lineage.scope == met.offer.step.lineage.scope);
      const bool is_undone = met.stop.empty() && (doer == nullptr ? !is_barred : met.too_far);
      const bool is_own_skip = listed.is_skipped() && listed.lineage.trace_id == trace.id;
      found.has_undone_work = found.has_undone_work || is_undone;
      if ((is_undone && !exhausted) || is_own_skip)
        offers.emplace_back(met.offer).again = is_undone && !exhausted;

      if (is_budget_stop(met.stop)) below.limited = true;
      if (is_budget_stop(met.stop) && doer == nullptr)
        held_back.try_emplace(listed.claim_id(), listed.lineage.trace_id, met.stop);
      if (met.stop.empty() && passed.insert(listed.claim_id()).second && doer != nullptr) note(*doer, found);
      return offers.size() < kMostOffers || !offers.back().again;
    });
    for (const auto& [id, stop] : held_back) {
      if (!passed.contains(id)) ++found.stops_by_trace[stop.first][std::string(stop.second)];
    }
    return found;
  }

  static void note(const Step& doer, Findings& found) {
    Below& below = found.below;
    if (doer.is_open() && below.owners.size() < kMostNamed) below.owners.insert(doer.lineage.trace_id);
    if (doer.is_open() && below.actors.size() < kMostNamed)
      below.actors.insert(std::string(doer.delivers ? kTargetFor : "") + doer.actor);
    if (doer.state == StepState::failed) below.failed_step = doer.id, below.limited = true;
    if (doer.state != StepState::done || doer.outputs.cut == 0) return;
    below.limited = true;
    found.stops_by_trace[doer.lineage.trace_id][std::string(stop::kFanout)] += doer.outputs.cut;
  }

  const Env& env_;
  std::map<std::string, Findings> known_;
};

}  // namespace

bool cancel_step(Step& step, const Trace& trace) {
  if (step.state != StepState::open && (!step.following || step.is_open())) return false;
  if (step.state != StepState::done) step.become(StepState::cancelled);
  if (std::exchange(step.following, false)) step.below = {.limited = true};
  step.epoch = trace.epoch;
  return true;
}

Followed follow_steps(const Env& env, const std::function<bool()>& interrupted) {
  Follower follower(env);
  for_each_step(env, {.list = std::string(kFollowingSteps)}, [&](std::vector<Step>& steps) {
    follower.follow(steps);
    return !interrupted();
  });
  return follower.result;
}

}  // namespace starflow
