#include "pipeline/steps/walk.hpp"

#include <deque>
#include <unordered_map>

#include "model/guards.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "pipeline/dispatch/ways.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostWalkedSteps = 200'000;
constexpr std::size_t kWalkBatch = 500;

using Way = std::shared_ptr<const Lineage>;

struct Place {
  std::string claim_id;
  // Of the step above.
  std::shared_ptr<const std::string> trace_id;
  Way way;
};

Offer offer_like(const Step& step, const Lineage& way) {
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
                   .repeatable = step.repeatable,
                   .due = step.attempts == 0 ? step.due : 0},
          .likely_owner = step.lineage.trace_id};
}

class Walk {
 public:
  Walk(const Env& env, std::span<const Step> tops, const Trace& trace) : env_(env), trace_(trace) {
    for (const Step& top : tops) {
      tops_.emplace(top.claim_id(), &top);
      const auto owner = std::make_shared<std::string>(top.state == StepState::shared ? top.owner : trace.id);
      add({top.claim_id()}, owner, top.lineage);
      for (const auto& way : top.other_lineages) add({top.claim_id()}, owner, way);
    }
  }

  bool visit_some(const std::function<bool(const Encounter&)>& visit) {
    const auto end = places_.begin() + static_cast<std::ptrdiff_t>(std::min(places_.size(), kWalkBatch));
    const std::vector<Place> places(places_.begin(), end);
    places_.erase(places_.begin(), end);
    auto works = map_to(places, [&](const Place& place) {
      return Ownership{place.claim_id, *place.trace_id, trace_.budgets_for(*place.way).max_fanout};
    });
    find_owners(env_, works);
    // Scope is the one guard that needs the input itself.
    const auto stored = get_records(
        env_.store, Table::documents,
        map_to(works, [&, place = places.begin()](const Ownership& work) mutable {
          const bool has_scope = !(place++)->way->scope.empty();
          const Step* listed = listed_step(work);
          return listed && !listed->input && (has_scope || listed->delivers) ? listed->input_id : "";
        }));
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Step* listed = listed_step(works[i]);
      if (listed == nullptr) continue;
      Offer offer = offer_like(*listed, *places[i].way);
      Lineage& way = offer.step.lineage;
      if (const Document* input = listed->input ? &*listed->input : stored[i] ? &stored[i]->body : nullptr) {
        if (listed->delivers) way = narrowed_for_target(std::move(way), *input);
        if (!way.scope.admits(*input)) offer.stop = stop::kScope;
      }
      const Encounter met{offer, *listed, works[i].doer(), offer.stopped_by(trace_.budgets_for(way)),
                          ways_.size() > kMostWalkedSteps * tops_.size()};
      if (!visit(met)) return false;
      if (met.doer == nullptr || !met.stop.empty() || met.too_far || met.doer->state != StepState::done)
        continue;
      const auto owner = std::make_shared<std::string>(met.doer->lineage.trace_id);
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

  const Env& env_;
  const Trace& trace_;
  std::unordered_map<std::string, const Step*> tops_;
  std::deque<Place> places_;
  std::unordered_map<std::string, std::vector<Way>> ways_;
};

}  // namespace

void walk_below(const Env& env, std::span<const Step> tops, const Trace& trace,
                const std::function<bool(const Encounter&)>& visit) {
  for (Walk walk(env, tops, trace); walk.visit_some(visit);) {
  }
}

}  // namespace starflow
