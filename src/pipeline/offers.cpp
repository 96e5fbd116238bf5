#include "pipeline/offers.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "model/guards.hpp"
#include "model/json.hpp"
#include "pipeline/claims.hpp"
#include "pipeline/events.hpp"
#include "pipeline/insurance.hpp"
#include "pipeline/records.hpp"
#include "pipeline/ticket.hpp"

namespace starflow {
namespace {

bool is_held(const Step& step) {
  return step.state == StepState::stopped || step.state == StepState::cancelled;
}

bool is_stopped_for_good(const Step& step) {
  return step.state == StepState::stopped && !is_budget_stop(step.reason);
}

// Of two ways to one step, the one that lets more happen is kept: first by what holds it, then by length.
auto rank_of(const Step& step) {
  int held = step.state == StepState::cancelled ? 1 : 0;
  if (step.state == StepState::stopped) held = is_budget_stop(step.reason) ? 2 : 3;
  return std::tuple(held, step.lineage.depth, step.lineage.hop);
}

// Leaves the step `open` if it passes, and else `stopped` or `cancelled`.
void apply_guards(Step& step, std::string_view lasting, const Trace& trace) {
  const std::string_view reason =
      lasting.empty() ? distance_stop(step.lineage, trace.budgets_for(step.lineage)) : lasting;
  if (!reason.empty()) {
    step.become(StepState::stopped, reason);
  } else {
    step.become(trace.cancelled ? StepState::cancelled : StepState::open);
  }
}

// max_documents is checked when a step is about to run. Here it is only remembered.
bool still_exhausted(const Step& stored, const Trace& trace) {
  return stored.state == StepState::stopped && stored.reason == stop::kDocuments &&
         trace.budgets_for(stored.lineage).max_documents <= stored.exhausted;
}

bool has_more_to_yield(const Step& step, const Trace& trace) {
  return step.state == StepState::done && step.yield.cut > 0 &&
         step.yield.fanout < trace.budgets_for(step.lineage).max_fanout;
}

bool could_go_on(const Step& step, const Trace& trace) {
  if (step.state == StepState::done) return !trace.cancelled && has_more_to_yield(step, trace);
  if (step.state == StepState::cancelled) return !trace.cancelled;
  return is_budget_stop(step.reason) && !trace.cancelled && !still_exhausted(step, trace) &&
         distance_stop(step.lineage, trace.budgets_for(step.lineage)).empty();
}

Offer fixed_point_of(const Offer& offer) {
  Offer stop{.step = offer.step, .lasting = stop::kFixedPoint, .repeat = offer.repeat};
  stop.step.id += "f";
  stop.step.input.reset();
  stop.step.input_rev.clear();
  stop.step.become(StepState::stopped, stop::kFixedPoint);
  return stop;
}

void keep_best_of_each(std::vector<Offer>& offers) {
  std::unordered_map<std::string, std::size_t> places(offers.size());
  std::vector<Offer> best;
  best.reserve(offers.size());
  for (auto& offer : offers) {
    const auto [place, first] = places.try_emplace(offer.step.id, best.size());
    if (first) {
      best.push_back(std::move(offer));
      continue;
    }
    Offer& kept = best[place->second];
    const bool repeat = kept.repeat || offer.repeat;
    if (rank_of(offer.step) < rank_of(kept.step)) kept = std::move(offer);
    kept.repeat = repeat;
  }
  offers = std::move(best);
}

// One try at writing a batch of offers, each judged already, against the steps as they are stored.
class OfferRound {
 public:
  OfferRound(const Env& env, const TraceBook& traces, std::deque<Step>& to_follow_up)
      : env_(env), traces_(traces), to_follow_up_(to_follow_up) {}

  // Returns the offers that need another round.
  std::vector<Offer> run(std::vector<Offer>& offers) {
    std::vector<std::string> ids;
    for (const auto& offer : offers) {
      if (!offer.fresh) ids.push_back(offer.step.id);
    }
    auto stored = load_steps(env_, ids);
    for (const auto& step : stored) {
      if (step && step->state == StepState::cancelled) reread_.want(step->lineage.trace_id);
    }
    reread_.load(env_);
    changes_.reserve(offers.size());
    auto next_stored = stored.begin();
    for (auto& offer : offers) {
      std::optional<Step> step = offer.fresh ? std::nullopt : std::move(*next_stored++);
      if (step) {
        meet(offer, std::move(*step));
      } else if (!offer.again) {
        changes_.push_back({&offer, offer.step, offer.step.state == StepState::open, true});
      }
    }
    write();
    return std::move(later_);
  }

 private:
  struct Planned {
    Offer* offer;
    Step step;
    bool needs_claim;
    bool needs_follow_up;
  };

  void meet(Offer& offer, Step stored) {
    const Trace& trace = traces_.at(stored.lineage.trace_id);
    // The offer may have been judged before the cancel that holds this step.
    if (stored.state == StepState::cancelled && offer.step.state == StepState::open &&
        reread_.at(stored.lineage.trace_id).cancelled)
      offer.step.become(StepState::cancelled);
    const bool passes = offer.step.state == StepState::open;
    const bool shorter = offer.lasting.empty() && offer.step.lineage.shorter_than(stored.lineage);
    if (offer.on_update && passes && !is_held(stored) && offer.step.input_rev != stored.input_rev) {
      later_.push_back(fixed_point_of(offer));
    }
    if (is_held(stored) ? lifts(offer, stored, trace)
                        : stored.state == StepState::shared && passes && (shorter || offer.again)) {
      replace(offer, std::move(stored));
    } else if (offer.again && passes && has_more_to_yield(stored, trace)) {
      stored.become(StepState::open);
      stored.yield = {};
      stored.attempts = stored.due = 0;
      changes_.push_back({&offer, std::move(stored), false, true});
    } else if (shorter) {
      shorten(offer, std::move(stored));
    } else if (offer.repeat) {
      to_follow_up_.push_back(std::move(stored));
    }
  }

  static bool lifts(const Offer& offer, const Step& stored, const Trace& trace) {
    if (still_exhausted(stored, trace)) return false;
    const auto offered = rank_of(offer.step);
    return offered < rank_of(stored) ||
           (offered == rank_of(stored) && offer.again && offer.step.reason != stored.reason);
  }

  // The stored step keeps its input and its timer, and takes the better way to it.
  void replace(Offer& offer, Step stored) {
    const Lineage& offered = offer.step.lineage;
    // A cancel or a continue between two offers can let the longer way pass where the shorter was held.
    const bool stored_is_better = !is_stopped_for_good(stored) && stored.lineage.depth <= offered.depth &&
                                  stored.lineage.hop <= offered.hop;
    if (offer.again ? offered.shorter_than(stored.lineage) : !stored_is_better) stored.lineage = offered;
    if (offer.step.input) stored.input = offer.step.input;
    stored.become(offer.step.state, offer.step.reason);
    changes_.push_back({&offer, std::move(stored), offer.step.state == StepState::open, true});
  }

  // What a step yielded is then offered on again from there, so that arrival order does not matter.
  void shorten(Offer& offer, Step stored) {
    stored.lineage = offer.step.lineage;
    if (stored.state == StepState::done && !stored.yield.empty()) stored.become(StepState::ran);
    // Whoever is storing its outputs finds it changed, and queues it then.
    const bool needs_ticket = stored.state == StepState::ran && stored.pending.empty();
    changes_.push_back({&offer, std::move(stored), false, needs_ticket || offer.repeat});
  }

  void write() {
    std::vector<Step*> claimants;
    std::vector<Step*> steps;
    for (auto& change : changes_) {
      if (change.needs_claim) claimants.push_back(&change.step);
      steps.push_back(&change.step);
    }
    claim_work(env_, traces_, claimants);
    for (auto& change : changes_) {
      if (change.offer->on_update && change.step.state == StepState::shared)
        change.step.reason = stop::kFixedPoint;
    }
    const auto saved = save_steps(env_, steps);
    for (std::size_t i = 0; i < changes_.size(); ++i) {
      Planned& change = changes_[i];
      if (!saved[i]) {
        change.offer->fresh = false;
        later_.push_back(std::move(*change.offer));
      } else if (change.needs_follow_up) {
        to_follow_up_.push_back(std::move(change.step));
      }
    }
  }

  const Env& env_;
  const TraceBook& traces_;
  // The traces of cancelled steps, as they stand after those steps were read.
  TraceBook reread_;
  std::deque<Step>& to_follow_up_;
  std::vector<Planned> changes_;
  std::vector<Offer> later_;
};

// For steps that a repeat of the caller's work would not come to. `origins` is as for requeue.
void open_insured(const Env& env, Document origins, const std::function<void()>& open) {
  if (origins.empty() || env.store.atomic()) return open();
  // Each try that breaks off leaves a policy behind.
  if (!env.bus.ready()) throw Unavailable("the bus cannot take messages now");
  insured(env, {{"requeue", std::move(origins)}}, open);
}

// A `continue` that ran while these were being held may have passed them by.
void recheck_held(const Env& env, const std::vector<const Step*>& held) {
  TraceBook traces;
  for (const Step* step : held) traces.want(step->lineage.trace_id);
  traces.load(env);
  std::vector<Step> freed;
  Document origins;
  for (const Step* step : held) {
    const Trace& trace = traces.at(step->lineage.trace_id);
    if (could_go_on(*step, trace)) origins[freed.emplace_back(*step).id] = trace.origin;
  }
  open_insured(env, std::move(origins), [&] { reconsider(env, std::move(freed), false); });
}

void write_offers(const Env& env, std::vector<Offer> offers) {
  TraceBook traces;
  for (const auto& offer : offers) traces.want(offer.step.lineage.trace_id);
  traces.load(env);
  for (auto& offer : offers) {
    if (!offer.again) traces.introduce(offer.step.lineage, offer.trace_origin, env.clock.now());
    apply_guards(offer.step, offer.lasting, traces.at(offer.step.lineage.trace_id));
  }

  std::deque<Step> written;
  for (int round = 0; !offers.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a step");
    keep_best_of_each(offers);
    offers = OfferRound(env, traces, written).run(offers);
  }
  traces.create_missing(env);
  std::vector<const Step*> steps;
  steps.reserve(written.size());
  for (const auto& step : written) steps.push_back(&step);
  follow_up(env, steps);
}

}  // namespace

void offer_steps(const Env& env, std::vector<Offer> offers) {
  if (offers.empty()) return;
  if (env.store.atomic()) return write_offers(env, std::move(offers));
  // An input may have been changed or deleted when the caller tries again, and it would then miss its steps.
  Document origins;
  for (const auto& offer : offers) {
    if (!offer.again) origins[offer.step.id] = offer.trace_origin;
  }
  open_insured(env, std::move(origins), [&] { write_offers(env, std::move(offers)); });
}

Document requeue(const Env& env, const Document& origins, HalfOpened half_opened) {
  std::vector<std::string> ids;
  for (const auto& member : origins) ids.emplace_back(member.key());
  const auto stored = load_steps(env, ids);
  TraceBook traces;
  std::set<std::string> keys_with_gaps;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (stored[i]) {
      traces.want(stored[i]->lineage.trace_id);
    } else if (half_opened == HalfOpened::leave) {
      keys_with_gaps.insert(trace_key_in(ids[i]));
    }
  }
  traces.load(env);
  std::set<std::string> keys_left;
  std::vector<const Step*> steps;
  for (const auto& step : stored) {
    if (!step) continue;
    if (traces.at(step->lineage.trace_id).id.empty() && keys_with_gaps.contains(trace_key_in(step->id))) {
      keys_left.insert(trace_key_in(step->id));
      continue;
    }
    traces.introduce(step->lineage, string_at(origins, step->id), env.clock.now());
    steps.push_back(&*step);
  }
  traces.create_missing(env);
  follow_up(env, steps);
  Document left;
  for (const auto& id : ids) {
    if (keys_left.contains(trace_key_in(id))) left[id] = origins.at(id);
  }
  return left;
}

void reconsider(const Env& env, std::vector<Step> steps, bool repeat) {
  std::vector<Offer> offers;
  for (auto& step : steps) {
    if (is_stopped_for_good(step)) continue;
    offers.push_back({.step = std::move(step), .repeat = repeat, .again = true});
  }
  offer_steps(env, std::move(offers));
}

void follow_up(const Env& env, const std::vector<const Step*>& steps) {
  std::vector<const Step*> queued;
  std::vector<const Step*> counting;
  std::vector<const Step*> held;
  std::vector<Document> events;
  std::set<std::string> exhausted;
  for (const Step* step : steps) {
    if (step->is_open() || step->following) queued.push_back(step);
    if (!step->following && !step->owner.empty()) counting.push_back(step);
    if (step->state == StepState::cancelled || is_budget_stop(step->reason) || step->yield.cut > 0)
      held.push_back(step);
    if (!step->reason.empty()) events.push_back(stopped_event(env, *step, step->reason));
    if (step->reason == stop::kDocuments) exhausted.insert(step->lineage.trace_id);
  }
  record_events(env, events);
  enqueue(env, queued);
  check_owners(env, counting);
  for (const auto& trace_id : exhausted) wake_followers(env, trace_id);
  recheck_held(env, held);
}

}  // namespace starflow
