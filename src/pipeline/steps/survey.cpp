#include "pipeline/steps/survey.hpp"

#include <fmt/core.h>

#include "model/guards.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostNamed = 20;
constexpr std::size_t kMostOffers = 10'000;
constexpr std::size_t kMostKnown = 10'000;
constexpr std::size_t kMostPassed = 500'000;

std::string room_at(const Step& step, const std::string& owner, const Trace& trace, const Registry& actors) {
  std::string key = step.claim_id() + owner;
  // Traces that were asked for at about the same time find the same answers expired.
  if (const Millis refresh = actors.shortest_refresh(); refresh > 0)
    key += std::to_string(trace.asked_at() / (1 + refresh / 16));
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

void name_some(std::set<std::string>& names, const std::string& name) {
  if (names.size() < kMostNamed) names.insert(name);
}

void note(const Step& doer, Survey& found) {
  Below& below = found.below;
  if (doer.is_open()) name_some(below.owners, doer.lineage.trace_id);
  if (doer.waits) name_some(below.held_actors, doer.actor);
  if (doer.is_open() && !doer.waits)
    name_some(below.actors, std::string(doer.delivers ? kTargetFor : "") + doer.actor);
  if (doer.state == StepState::failed) below.failed_step = doer.id, below.limited = true;
  if (doer.state != StepState::done || doer.outputs.cut == 0) return;
  below.limited = true;
  found.stops_by_trace[doer.lineage.trace_id][std::string(stop::kFanout)] += doer.outputs.cut;
}

}  // namespace

void Survey::add(const Survey& more) {
  for (const auto& name : more.below.owners) name_some(below.owners, name);
  for (const auto& name : more.below.actors) name_some(below.actors, name);
  for (const auto& name : more.below.held_actors) name_some(below.held_actors, name);
  if (below.failed_step.empty()) below.failed_step = more.below.failed_step;
  below.limited = below.limited || more.below.limited;
  for (const auto& [trace_id, stops] : more.stops_by_trace) {
    for (const auto& [reason, count] : stops) stops_by_trace[trace_id][reason] += count;
  }
  skipping.insert(more.skipping.begin(), more.skipping.end());
  has_undone_work = has_undone_work || more.has_undone_work;
}

void Surveyor::forget_undone() {
  walker_.forget_undone();
  std::erase_if(known_, [](const auto& known) { return known.second.findings.has_undone_work; });
}

// Null also if the asker would have offers to make there.
const Survey* Surveyor::recall(const std::string& room, const Asker& asker) const {
  const auto known = known_.find(room);
  if (known == known_.end()) return nullptr;
  const auto& [findings, asked_by] = known->second;
  const bool has_offers =
      findings.skipping.contains(asker.trace.id) || (findings.has_undone_work && !asker.exhausted);
  return has_offers && asked_by != asker.trace.id ? nullptr : &findings;
}

Survey Surveyor::look(const Step& top, Asker& asker, bool outermost) {
  const std::string room =
      room_at(top, top.state == StepState::shared ? top.owner : asker.trace.id, asker.trace, env_.actors);
  if (const Survey* known = recall(room, asker)) return *known;
  Survey found = survey(top, asker, outermost);
  if (known_.size() >= kMostKnown) known_.clear();
  if (asker.offers.size() < kMostOffers) known_[room] = {found, asker.trace.id};
  return found;
}

// No trace could run it. A target may name a document that is out of scope, which shows only when its step
// begins.
bool Surveyor::is_barred(const Encounter& met) const {
  const Step& listed = met.listed;
  return listed.reason == stop::kDeleted || listed.reason == stop::kRetracted ||
         (listed.reason == stop::kScope && listed.lineage.scope == met.offer.step.lineage.scope) ||
         (knows_actors_ && !listed.delivers && env_.actors.find(listed.actor) == nullptr);
}

Survey Surveyor::survey(const Step& top, Asker& asker, bool outermost) {
  Survey found;
  std::map<std::string, std::pair<std::string, std::string_view>> held_back;
  std::set<std::string> reached;
  walker_.walk(std::span(&top, 1), asker.trace, [&](const Encounter& met) {
    const auto& [offer, listed, doer, stop, too_far] = met;
    if (&listed == &top && doer != nullptr) found.owner = doer->lineage.trace_id;
    const bool is_skipped = listed.is_skipped() && !is_barred(met) && !listed.is_stopped_by_config();
    const bool is_undone = stop.empty() && (doer == nullptr ? !is_barred(met) : too_far);
    const bool takes_up = is_undone && !asker.exhausted;
    if (is_skipped) found.skipping.insert(listed.lineage.trace_id);
    found.has_undone_work = found.has_undone_work || is_undone;
    if (takes_up || (is_skipped && listed.lineage.trace_id == asker.trace.id))
      asker.offers.emplace_back(offer).again = takes_up && !too_far;
    if (takes_up && asker.offers.size() >= kMostOffers) return Onward::nowhere;

    found.below.limited = found.below.limited || is_budget_stop(stop) || (stop.empty() && doer == nullptr);
    if (is_budget_stop(stop) && doer == nullptr && !is_barred(met))
      held_back.try_emplace(listed.claim_id(), listed.lineage.trace_id, stop);
    const bool is_first = stop.empty() && reached.insert(listed.claim_id()).second;
    if (&listed != &top && met.leads_on()) {
      // Where the walks from two steps meet, more are likely to. So that place gets findings of its own.
      const std::string room = room_at(offer.step, doer->lineage.trace_id, asker.trace, env_.actors);
      if (passed_.size() >= kMostPassed) passed_.clear();
      if (recall(room, asker) || (outermost && !passed_.insert(std::hash<std::string>()(room)).second)) {
        Step meeting = offer.step;
        share(meeting, doer->lineage.trace_id);
        found.add(look(meeting, asker, false));
        return Onward::beside;
      }
    }
    if (is_first && doer != nullptr) note(*doer, found);
    return Onward::below;
  });
  for (const auto& [id, stop] : held_back) {
    if (!reached.contains(id)) ++found.stops_by_trace[stop.first][std::string(stop.second)];
  }
  return found;
}

}  // namespace starflow
