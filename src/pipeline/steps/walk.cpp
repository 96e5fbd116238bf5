#include "pipeline/steps/walk.hpp"

#include <deque>

#include "items/discretion.hpp"
#include "items/target_scope.hpp"
#include "model/guards.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "pipeline/dispatch/ways.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostWalkedSteps = 200'000;
constexpr std::size_t kWalkBatch = 500;
constexpr std::size_t kMostKnownBytes = std::size_t{16} << 20U;
constexpr int kLevelsReadAhead = 8;

const std::string& likely_owner_of(const Step& top) {
  return top.state == StepState::shared ? top.owner : top.lineage.trace_id;
}

std::size_t bytes_of(const std::unique_ptr<Step>& step) {
  if (!step) return 0;
  const Outputs& outputs = step->outputs;
  return 1000 + (step->input ? 3 * step->input_bytes : 0) +
         100 * (outputs.next.size() + outputs.emitted.size() + outputs.relations.size());
}

Offer offer_like(const Step& step, const Lineage& way, const LocalActor* actor) {
  return {.step = {.id = step_id_in(way.trace_id, step.claim_id()),
                   .actor = step.actor,
                   .input_id = step.input_id,
                   .lineage = way,
                   .input = step.input,
                   .anchor = step.anchor,
                   .input_rev = step.input_rev,
                   .input_life = step.input_life,
                   .input_bytes = step.input_bytes,
                   .delivers = step.delivers,
                   .repeatable = actor != nullptr ? actor->repeatable : step.repeatable,
                   .due = step.attempts == 0 && !step.waits ? step.due : 0},
          .likely_owner = step.lineage.trace_id};
}

}  // namespace

class Walker::Walk {
  using Way = std::shared_ptr<const Lineage>;

  struct Place {
    std::string claim_id;
    // Of the step above.
    std::shared_ptr<const std::string> trace_id;
    Way way;
  };

 public:
  Walk(Walker& walker, std::span<const Step> tops, const Trace& trace)
      : walker_(walker), env_(walker.env_), trace_(trace) {
    for (const Step& top : tops) {
      tops_.emplace(top.claim_id(), &top);
      const auto owner = std::make_shared<std::string>(likely_owner_of(top));
      add({top.claim_id()}, owner, top.lineage);
      for (const auto& way : top.other_lineages) add({top.claim_id()}, owner, way);
    }
  }

  bool visit_some(const std::function<Onward(const Encounter&)>& visit) {
    const auto end = places_.begin() + static_cast<std::ptrdiff_t>(std::min(places_.size(), kWalkBatch));
    const std::vector<Place> places(places_.begin(), end);
    places_.erase(places_.begin(), end);
    const Works works = walker_.find(map_to(places, [](const Place& place) {
      return Ownership{place.claim_id, *place.trace_id};
    }));
    // Scope is the one guard that needs the input itself.
    const auto stored = get_records(
        env_.store, Table::documents, map_to(works, [&, place = places.begin()](const auto& work) mutable {
          const bool has_scope = !(place++)->way->scope.admits_all();
          const Step* listed = listed_step(*work);
          return listed && !listed->input && (has_scope || listed->delivers) ? listed->input_id : "";
        }));
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Step* listed = listed_step(*works[i]);
      if (listed == nullptr) continue;
      const LocalActor* actor = env_.actors.find(listed->actor);
      Offer offer = offer_like(*listed, *places[i].way, actor);
      Lineage& way = offer.step.lineage;
      if (const Document* input = listed->input ? &*listed->input : stored[i] ? &stored[i]->body : nullptr) {
        if (listed->delivers) way = narrowed_for_target(std::move(way), *input);
        if (listed->delivers) way.scope = narrowed_by_stored_scope(env_.store, way.scope, *input);
        if (!way.scope.admits(*input)) offer.stop = stop::kScope;
      }
      if (offer.stop.empty()) offer.stop = contact_stop(actor, way.scope);
      const Budgets budgets = trace_.budgets_for(way);
      const Demands demands{budgets.max_fanout, trace_.asked_at(), false, walker_.is_of_the_past_};
      const Encounter met{offer, *listed, works[i]->doer(demands), offer.stopped_by(budgets),
                          ways_.size() > kMostWalkedSteps * tops_.size()};
      const Onward onward = visit(met);
      if (onward == Onward::nowhere) return false;
      if (onward == Onward::beside || !met.leads_on()) continue;
      const auto owner = std::make_shared<std::string>(met.doer->lineage.trace_id);
      way.scope.tighten(met.doer->marking);
      add(met.doer->outputs.next, owner, way.after_emit(listed->actor, listed->input_id));
      add(met.doer->outputs.next_by_update, owner, way.after_update(listed->actor, listed->input_id));
    }
    return !places_.empty();
  }

 private:
  // Null if the trace that came this way is expiring.
  const Step* listed_step(const Ownership& work) const {
    if (const auto top = tops_.find(work.claim_id); top != tops_.end()) return top->second;
    return work.likely ? &*work.likely : work.doer();
  }

  void add(const std::vector<std::string>& claim_ids, const std::shared_ptr<const std::string>& trace_id,
           Lineage lineage) {
    const auto way = std::make_shared<const Lineage>(std::move(lineage));
    for (const auto& id : claim_ids) {
      auto& known = ways_[id];
      const auto covers = [&](const Way& other) { return goes_as_far(*other, *way, env_.actors); };
      if (known.size() == kMostWays || std::ranges::any_of(known, covers)) continue;
      known.push_back(way);
      places_.push_back({id, trace_id, way});
    }
  }

  Walker& walker_;
  const Env& env_;
  const Trace& trace_;
  std::unordered_map<std::string, const Step*> tops_;
  std::deque<Place> places_;
  std::unordered_map<std::string, std::vector<Way>> ways_;
};

void Walker::walk(std::span<const Step> tops, const Trace& trace,
                  const std::function<Onward(const Encounter&)>& visit) {
  for (Walk walk(*this, tops, trace); walk.visit_some(visit);) {
  }
}

Walker::Works Walker::find(std::vector<Ownership> works) {
  const auto key = [](const Ownership& work) { return work.claim_id + work.likely_owner; };
  Works found = map_to(works, [&](const Ownership& work) {
    const auto known = known_.find(key(work));
    return known == known_.end() ? nullptr : known->second;
  });
  std::erase_if(works, [&](const Ownership& work) { return known_.contains(key(work)); });
  find_owners(env_, works);
  auto read = works.begin();
  for (auto& work : found) {
    if (work) continue;
    for (auto* step : {&read->likely, &read->claimant}) {
      if (*step) (*step)->pending = {};
    }
    work = std::make_shared<const Ownership>(std::move(*read++));
    known_bytes_ += bytes_of(work->likely) + bytes_of(work->claimant);
    if (known_bytes_ < kMostKnownBytes) known_.emplace(key(*work), work);
  }
  return found;
}

void Walker::read_ahead(std::span<const Step> tops) {
  known_.clear();
  known_bytes_ = 0;
  std::set<std::pair<std::string, std::string>> level;
  for (const Step& top : tops) level.emplace(top.claim_id(), likely_owner_of(top));
  for (int depth = 0; depth < kLevelsReadAhead && known_bytes_ < kMostKnownBytes; ++depth) {
    auto works = map_to(level, [](const auto& work) { return Ownership{work.first, work.second}; });
    level.clear();
    for (const auto& work : find(std::move(works))) {
      const Step* doer = work->doer();
      for (const auto& id : doer == nullptr ? std::span<const std::string>() : doer->outputs.next) {
        if (level.size() < 4 * kWalkBatch && !known_.contains(id + doer->lineage.trace_id))
          level.emplace(id, doer->lineage.trace_id);
      }
    }
  }
}

void Walker::forget_undone() {
  std::erase_if(known_,
                [](const auto& work) { return !work.second->has_lasting_doer() || work.second->claimant; });
}

}  // namespace starflow
