#include "simulation/retracted.hpp"

#include "model/error.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/operations/derivations.hpp"
#include "pipeline/operations/operations.hpp"
#include "pipeline/records/shelf.hpp"

namespace starflow::sim {
namespace {

Retracted::Action retracting(const std::string& id, const Document& details,
                             const std::function<void(const Env&, RetractionPlan&)>& make_plan) {
  return [=](const Env& env) {
    if (const auto begun = load_operation(env, id); begun && begun->list != operation::kDrafts) return;
    finish_operations(env, env.clock.now());
    RetractionPlan plan;
    make_plan(env, plan);
    Operation retraction = Operation::asked_now(env, operation::kRetract, "", details);
    retraction.id = id;
    plan.entries.commit(env, retraction);
    carry_out_retraction(env, retraction);
  };
}

bool is_among(const std::map<std::string, std::string>& by_retraction, const std::string& name) {
  return std::ranges::any_of(by_retraction, [&](const auto& each) { return each.second == name; });
}

}  // namespace

Retracted::Retracted(Workload& workload) : workload_(workload) {
  workload.doomed = -1;
  workload.patches = 0;
  for (Root& root : workload.roots) root.budgets = {.max_depth = 30};
  for (Walker& walker : workload.walkers) walker.repeatable = true, walker.broken.clear();
}

Retracted::Action Retracted::name(const std::string& retraction, int node) {
  const std::string id = named_[retraction] = node_id(node);
  // Whether or not it has been found by then.
  return retracting(retraction, {}, [id](const Env& /*env*/, RetractionPlan& plan) {
    plan.entries.add({{"named", id}});
  });
}

Retracted::Action Retracted::take_back_trace(const std::string& retraction, const Root& root) {
  roots_[retraction] = root.id;
  return retracting(retraction, {{"trace", trace_id_for(root.id)}},
                    [](const Env& /*env*/, RetractionPlan& /*plan*/) {});
}

Retracted::Action Retracted::take_back_actor(const std::string& retraction, const Walker& walker) {
  actors_[retraction] = walker.name;
  return retracting(retraction, {}, [&walker](const Env& env, RetractionPlan& plan) {
    plan_for_actor(env, walker.name, plan);
  });
}

Retracted::Action Retracted::restore(const std::string& retraction) {
  for (auto* kind : {&named_, &roots_, &actors_}) kind->erase(retraction);
  return [retraction](const Env& env) {
    if (!InForce(env).has(retraction)) return;
    carry_out_restore(env, begin_restore(env, retraction, ""));
  };
}

std::vector<std::string> Retracted::in_force() const {
  std::vector<std::string> ids;
  for (const auto* kind : {&named_, &roots_, &actors_}) {
    for (const auto& each : *kind) ids.push_back(each.first);
  }
  return ids;
}

void Retracted::compare(Facts stored, World& world) const {
  Workload fresh = workload_;
  std::erase_if(fresh.walkers, [&](const Walker& walker) { return is_among(actors_, walker.name); });
  std::set<std::string> never_emitted;
  for (const auto& each : named_) never_emitted.insert(each.second);
  Facts expected;
  for (Root root : fresh.roots) {
    if (is_among(roots_, root.id)) root.budgets.max_depth = 0;
    Expansion expansion = expand(fresh, root, never_emitted);
    expected.merge(expansion.facts);
    expected.merge(expansion.audits);
  }
  // A hand-off cannot be taken back. An update is only the first trace's that makes it.
  const auto is_beside_the_point = [&](const std::string& fact) {
    return fact.ends_with(" is handed off") ||
           (!roots_.empty() && (fact.ends_with(" is marked") || fact.find("note:") != std::string::npos));
  };
  for (Facts* facts : {&stored, &expected}) std::erase_if(*facts, is_beside_the_point);
  for (const auto& fact : expected) {
    if (!stored.contains(fact)) world.violate("lost: " + fact);
  }
  for (const auto& fact : stored) {
    if (!expected.contains(fact)) world.violate("not retracted: " + fact);
  }
  const auto left_in = [&](Table table) {
    return !world.store.list({.table = table, .limit = 1}).records.empty();
  };
  if (in_force().empty() && (left_in(Table::shelf) || left_in(Table::operations)))
    world.violate("stuck: all is restored, and a record of a retraction is left");
}

}  // namespace starflow::sim
