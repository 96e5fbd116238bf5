#include "pipeline/dispatch/offers.hpp"

#include <unordered_map>

#include "model/guards.hpp"
#include "model/json.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/dispatch/ways.hpp"
#include "pipeline/records/ticket.hpp"

namespace starflow {
namespace {

// The offers for one step.
struct Group {
  std::vector<Offer*> offers;
  Draft draft;
  bool beaten = false;

  const Offer& first() const { return *offers.front(); }
};

void create_traces(const Env& env, TraceBook& traces, const std::vector<Offer>& offers) {
  std::map<std::string, Trace> missing;
  for (const Offer& offer : offers) {
    const Lineage& lineage = offer.step.lineage;
    if (!traces.at(lineage.trace_id).id.empty()) continue;
    Trace& trace = missing[lineage.trace_id];
    if (trace.id.empty()) trace = Trace::starting_at(lineage, offer.trace_origin, env.clock.now());
    if (!offer.from_outside || !needs_write_ahead(env.store)) continue;
    Step first = offer.step;
    first.reason = offer.stop;
    trace.first_steps.emplace(first.id, first.to_json());
  }
  traces.create(env, std::move(missing));
}

// An entry makes an ended trace run again. A stored root opens its trace once: what a repeat of it adds,
// because the root has changed since, is no entry.
void count_entry(Draft& draft, const Offer& offer, const Trace& trace) {
  Step& step = *draft.step;
  if (trace.first_steps.contains(step.id)) {
    draft.changed = draft.changed || step.entries == 0;
    step.entries = std::max<std::int64_t>(step.entries, 1);
  }
  const bool repeats_root = !offer.asks_again && !trace.rev.empty() && !trace.rootless &&
                            offer.step.lineage.is_root() && step.input_id == trace.root_id &&
                            !step.input_rev.empty();
  const bool is_first = step.rev.empty() && step.entries > 0;
  if (draft.changed && offer.from_outside && !repeats_root && !is_first) ++step.entries;
}

// This only spares tickets. If two traces open one piece of work, the lease decides between them.
void choose_owners(const Env& env, const TraceBook& traces, std::vector<Group>& all) {
  std::vector<Group*> groups;
  for (auto& group : all) {
    if (group.draft.needs_owner && !group.first().fresh) groups.push_back(&group);
  }
  auto works = map_to(groups, [&](const Group* group) {
    const std::string& likely = group->first().likely_owner;
    return Ownership{group->draft.step->claim_id(), likely.empty() ? group->draft.step->owner : likely,
                     group->draft.step->insists};
  });
  find_owners(env, works);
  std::vector<Record> claims;
  std::vector<Group*> claimants;
  std::unordered_map<std::string_view, const Step*> claimed_here;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Step& step = *groups[i]->draft.step;
    const std::string& trace_id = step.lineage.trace_id;
    const Step* doer = works[i].doer(Demands::of(step, traces.at(trace_id)));
    if (doer == nullptr) doer = claimed_here.try_emplace(works[i].claim_id, &step).first->second;
    // It changes even if it stays shared: whoever asked has not seen this doer, and must look again.
    if (step.state == StepState::shared) step.become(StepState::open), groups[i]->draft.changed = true;
    if (doer->lineage.trace_id != trace_id && !traces.at(trace_id).is_request()) {
      share(step, doer->lineage.trace_id);
      if (groups[i]->first().on_update) step.reason = stop::kFixedPoint;
      continue;
    }
    if (doer != &step || works[i].claim.owner == trace_id) continue;
    claims.push_back(Claim{works[i].claim_id, works[i].claim.rev, trace_id, step.input_life}.to_record());
    claimants.push_back(groups[i]);
  }
  const auto results = put_records(env.store, Table::claims, claims);
  for (std::size_t i = 0; i < results.size(); ++i) claimants[i]->beaten = !results[i].stored();
}

// The actor has seen this content at another revision. The stop is a step of its own, beside the one that
// ran.
void note_fixed_point(const Step& stored, const Offer& offer, const Trace& trace, std::vector<Offer>& more) {
  if (!offer.on_update || stored.is_skipped() || offer.step.input_rev == stored.input_rev ||
      !offer.stopped_by(trace.budgets_for(offer.step.lineage)).empty())
    return;
  Offer& stop = more.emplace_back(Offer{.step = offer.step, .stop = stop::kFixedPoint});
  stop.step.id += "f";
  stop.step.input.reset();
}

// One try at writing offers against the steps as they are stored. Leaves those that need another.
bool write_offers(const Env& env, const TraceBook& traces, std::vector<Offer>& offers, bool repeat) {
  std::vector<Group> groups;
  groups.reserve(offers.size());
  std::unordered_map<std::string_view, std::size_t> places(offers.size());
  for (auto& offer : offers) {
    const auto [place, is_first] = places.try_emplace(offer.step.id, groups.size());
    (is_first ? groups.emplace_back() : groups[place->second]).offers.push_back(&offer);
  }
  auto stored = load_steps(env, map_to(groups, [](const Group& group) {
                             return group.first().fresh ? "" : group.first().step.id;
                           }));
  std::vector<Offer> later;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Draft& draft = groups[i].draft;
    draft.step = std::move(stored[i]);
    const Trace& trace = traces.at(groups[i].first().step.lineage.trace_id);
    for (const Offer* offer : groups[i].offers) {
      if (draft.step && !draft.step->rev.empty()) note_fixed_point(*draft.step, *offer, trace, later);
      draft.take(*offer, trace, env.actors);
      count_entry(draft, *offer, trace);
    }
  }
  choose_owners(env, traces, groups);

  std::vector<Group*> changed;
  std::vector<const Step*> unchanged;
  for (auto& group : groups) {
    if (group.draft.changed && !group.beaten) changed.push_back(&group);
    if (repeat && !group.draft.step->moved) unchanged.push_back(&*group.draft.step);
  }
  const auto saved = save_steps(env, map_to(changed, [](Group* group) { return &*group->draft.step; }));
  act_on(env, unchanged);
  for (std::size_t i = 0; i < saved.size(); ++i) changed[i]->beaten = !saved[i];
  for (const auto& group : groups) {
    for (Offer* offer : group.offers) {
      if (group.beaten) later.emplace_back(std::move(*offer)).fresh = false;
    }
  }
  offers = std::move(later);
  return std::ranges::count(saved, true) > 0;
}

}  // namespace

bool offer_steps(const Env& env, std::vector<Offer> offers, bool repeat) {
  TraceBook traces;
  std::set<std::string> asked_again;
  for (const auto& offer : offers) {
    traces.want(offer.step.lineage.trace_id);
    if (offer.asks_again) asked_again.insert(offer.step.lineage.trace_id);
  }
  change_traces(env, asked_again, [&](Trace& trace) {
    trace.asked_again = env.clock.now();
    return trace.void_by.clear(), true;
  });
  traces.load(env);
  create_traces(env, traces, offers);
  std::set<std::string> entered;
  for (const auto& offer : offers) {
    const Trace& trace = traces.at(offer.step.lineage.trace_id);
    if (offer.from_outside && !trace.rev.empty()) entered.insert(trace.id);
  }
  bool changed = false;
  for (int round = 0; !offers.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a step");
    changed = write_offers(env, traces, offers, repeat) || changed;
  }
  relist_entered(env, entered);
  return changed;
}

void offer_first_steps(const Env& env, const Trace& trace) {
  offer_steps(env,
              map_to(trace.first_steps,
                     [](const auto& member) {
                       Offer offer{.step = Step::from_record(
                                       {.id = member.key(), .body = member.value().as_object()})};
                       const auto* reason = std::ranges::find(stop::kAll, offer.step.reason);
                       if (reason != stop::kAll.end()) offer.stop = *reason;
                       return offer;
                     }),
              false);
}

}  // namespace starflow
