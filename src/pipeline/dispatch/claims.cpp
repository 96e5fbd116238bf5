#include "pipeline/dispatch/claims.hpp"

#include "model/fields.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {
namespace {

constexpr auto kClaimFields = [](auto& field, auto& claim) {
  field("owner", claim.owner);
  field("life", claim.life);
  field("runner", claim.runner);
  field("presence", claim.presence);
  field("turn", claim.turn);
  field("crashes", claim.crashes);
  field("alone", claim.alone);
};

}  // namespace

Record Claim::to_record() const { return {id, rev, write_fields(*this, kClaimFields)}; }

std::vector<Claim> load_claims(const Env& env, const std::vector<std::string>& ids) {
  const auto records = get_records(env.store, Table::claims, ids);
  return map_to(records, [id = ids.begin()](const std::optional<Record>& record) mutable {
    return record ? read_fields(record->body, Claim{*id++, record->rev}, kClaimFields) : Claim{*id++};
  });
}

std::string private_claim_id(const Step& step) {
  return step.claim_id() + '-' + trace_key(step.lineage.trace_id);
}

const Step* Ownership::doer(const Demands& demands) const {
  for (const Step* step : {likely.get(), claimant.get()}) {
    if (step == nullptr || step->is_skipped() || step->state == StepState::shared) continue;
    if (step->is_open()) return step;
    if ((!step->void_by.empty() && !(demands.is_of_the_past && step->voided_at >= demands.asked_at)) ||
        step->has_expired(demands.asked_at) || (demands.insists && step->ended_at <= demands.asked_at))
      continue;
    if (step->outputs.cut == 0 || step->outputs.fanout >= demands.max_fanout) return step;
  }
  return nullptr;
}

void find_owners(const Env& env, std::span<Ownership> works) {
  const auto step_of = [](const std::string& trace_id, const Ownership& work) {
    return trace_id.empty() ? std::string() : step_id_in(trace_id, work.claim_id);
  };
  auto steps =
      load_steps(env, map_to(works, [&](const Ownership& work) { return step_of(work.likely_owner, work); }));
  for (std::size_t i = 0; i < works.size(); ++i) works[i].likely = std::move(steps[i]);
  auto claims = load_claims(env, map_to(works, [&](const Ownership& work) {
                              return work.has_lasting_doer() ? "" : work.claim_id;
                            }));
  for (std::size_t i = 0; i < works.size(); ++i) works[i].claim = std::move(claims[i]);
  steps = load_steps(
      env, map_to(works, [&](const Ownership& work) {
        return step_of(work.claim.owner.empty() && work.likely ? work.likely->owner : work.claim.owner, work);
      }));
  for (std::size_t i = 0; i < works.size(); ++i) works[i].claimant = std::move(steps[i]);
}

void share(Step& step, const std::string& owner) {
  step.become(StepState::shared);
  step.owner = owner;
}

}  // namespace starflow
