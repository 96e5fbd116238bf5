#include "pipeline/operations/rerun.hpp"

#include <fmt/core.h>

#include "model/fields.hpp"
#include "model/guards.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/target.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "pipeline/operations/derivations.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/traces/status.hpp"

namespace starflow {
namespace {

// The operation will be finished, however long that takes.
constexpr Millis kFedForEver = INT64_MAX / 2;

// As if the actor had been there when the document came, with new budgets.
Lineage lineage_for(const Env& env, const Record& document, const std::string& trace_id) {
  Lineage lineage = Lineage::from_json(lineage_in(document.body));
  lineage.confine_to(env.settings.bounds);
  if (lineage.root_id.empty()) lineage.root_id = document.id;
  lineage.trace_id = trace_id;
  lineage.depth = 0;
  lineage.hop = 1;
  lineage.budgets = env.settings.bounds.budgets;
  lineage.branch = hash_parts({document.id}, 12);
  return lineage;
}

struct Candidates {
  Candidates(const Env& env, const LocalActor& actor, const std::vector<const Record*>& documents,
             const std::string& trace_id) {
    const auto marks =
        load_marks(env, map_to(documents, [](const Record* document) { return document->id; }));
    for (auto mark = marks.begin(); const Record* document : documents) {
      const Input input{
          .document = document->body, .rev = document->rev, .life = mark++->life, .anchor = document->id};
      const Offer& offer =
          offers.emplace_back(make_offer(input, lineage_for(env, *document, trace_id), &actor, false));
      works.push_back({offer.step.claim_id(), offer.likely_owner});
    }
    find_owners(env, works);
  }

  std::vector<Offer> offers;
  std::vector<Ownership> works;
};

// What a user supplied has no lineage, and only its trace's steps tell the scope that it was given under.
std::map<std::string, Scope> scopes_of_roots(const Env& env, const std::vector<Record>& documents) {
  std::vector<std::string> roots;
  for (const Record& document : documents) {
    if (lineage_in(document.body).empty()) roots.push_back(document.id);
  }
  std::map<std::string, Scope> scopes;
  for_each_found(env.store, Table::traces, By::link, roots, [&](const std::vector<Record>& traces) {
    for (const Trace& trace : map_to(traces, Trace::from_record)) {
      if (trace.origin != origin::kDocument) continue;
      const Query first{.table = Table::steps, .prefix = step_id_in(trace.id, ""), .limit = 1};
      for (Record& step : env.store.list(first).records)
        scopes[trace.root_id] = Step::from_record(std::move(step)).lineage.scope;
    }
  });
  return scopes;
}

void feed(const Env& env, const Operation& rerun, const LocalActor& actor,
          const std::vector<Record>& documents) {
  Candidates found(env, actor, map_to(documents, [](const Record& document) { return &document; }),
                   trace_of_rerun(rerun.id));
  const auto scopes = scopes_of_roots(env, documents);
  for (std::size_t i = 0; i < documents.size(); ++i) {
    Step& step = found.offers[i].step;
    found.offers[i].from_outside = true;
    step.insists = true;
    step.replaces = flag_at(rerun.details, "replace");
    // The id of an output with no key is made from the root's, and must come out as it did.
    for (const auto* earlier : {&found.works[i].claimant, &found.works[i].likely}) {
      if (*earlier && (*earlier)->state == StepState::done)
        step.lineage.root_id = (*earlier)->lineage.root_id;
    }
    if (const auto scope = scopes.find(step.input_id); scope != scopes.end()) {
      step.lineage.scope = step.lineage.scope.narrowed_by(scope->second);
      found.offers[i].stop = scope_stop(&actor, step.lineage.scope, documents[i].body);
    }
    // The plan holds only those that it may run on.
    auto& path = step.lineage.actor_path;
    if (!path.empty()) path.erase(std::remove(path.begin() + 1, path.end(), actor.name), path.end());
  }
  offer_steps(env, std::move(found.offers), true);
}

void end_rerun(const Env& env, const Operation& rerun) {
  change_traces(env, {trace_of_rerun(rerun.id)},
                [](Trace& trace) { return std::exchange(trace.fed_until, 0) != 0; });
  drop_operation(env, rerun.id);
}

void replace(const Env& env, const Operation& rerun) {
  const std::string trace_id = trace_of_rerun(rerun.id);
  const Counts counts = env.store.tally(std::span(&trace_id, 1)).front();
  if (count_of(counts, "open") + count_of(counts, "following") > 0) return;
  RetractionPlan plan;
  bool is_open = false;
  for_each_step(env, steps_of_trace(trace_id), [&](std::vector<Step>& steps) {
    is_open = std::ranges::any_of(steps, &Step::is_open);
    std::erase_if(steps, [](const Step& step) { return !step.replaces || !step.is_complete(); });
    plan_for_replacement(env, steps, plan);
    return !is_open;
  });
  if (is_open) return;
  Operation retraction = Operation::asked_now(
      env, operation::kRetract, rerun.key_name,
      {{"rerun", trace_id},
       {"reason", fmt::format("a rerun of {} no longer derives it", string_at(rerun.details, "actor"))}});
  retraction.id = retraction_of_trace(trace_id);
  if (plan.entries.size() > 0) plan.entries.commit(env, retraction);
  if (const auto stored = load_operation(env, retraction.id);
      stored && stored->kind == operation::kRetract && stored->list == operation::kWorking)
    carry_out_retraction(env, *stored);
  end_rerun(env, rerun);
}

}  // namespace

void plan_rerun(const Env& env, const LocalActor& actor, bool all, const std::vector<Record>& documents,
                Plan& plan) {
  std::vector<const Record*> taken;
  for (const Record& document : documents) {
    const auto takes = [&](Topic topic) {
      return std::ranges::count(env.actors.subscribers(topic, document.body), &actor) > 0;
    };
    const bool is_its_target = is_target(document.body) && actor_of(document.body) == actor.name;
    if (!is_its_target && (takes(Topic::created) || takes(Topic::updated))) taken.push_back(&document);
  }
  const Candidates found(env, actor, taken, "rerun");
  std::set<std::string> seen;
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const Step* doer = found.works[i].doer();
    if (doer != nullptr && doer->state != StepState::failed) seen.insert(taken[i]->id);
    if (!found.works[i].likely && !found.works[i].claimant) unknown.push_back(taken[i]->id);
  }
  // Its step may have expired.
  for_each_origin_below(env, unknown, [&](const OriginOf& of) {
    if (of.origin.actor == actor.name) seen.insert(of.origin.input);
  });
  for (const Offer& offer : found.offers) {
    const bool is_cycle =
        !actor.repeatable && std::ranges::count(actors_passed(offer.step.lineage), actor.name) > 0;
    if (seen.contains(offer.step.input_id) ? all : !is_cycle) plan.add({{"document", offer.step.input_id}});
  }
}

std::string trace_of_rerun(const std::string& operation_id) {
  return trace_id_for(operation::kRerun, operation_id);
}
std::string retraction_of_trace(const std::string& trace_id) {
  return hash_parts({operation::kRetract, trace_id}, 12);
}

void carry_out_rerun(const Env& env, const Operation& rerun) {
  if (rerun.list == operation::kWaiting) return replace(env, rerun);
  const LocalActor* actor = env.actors.find(string_at(rerun.details, "actor"));
  if (actor == nullptr) return;
  const Trace trace{.id = trace_of_rerun(rerun.id),
                    .root_id = "rerun:" + actor->name,
                    .origin = std::string(origin::kRerun),
                    .started = rerun.asked,
                    .budgets = env.settings.bounds.budgets,
                    .fed_until = kFedForEver};
  put_records(env.store, Table::traces, {trace.to_record()});
  for_each_planned(env, rerun.id, [&](const std::vector<Document>& entries) {
    for_each_stored(env.store, Table::documents, planned(entries, "document"),
                    [&](const std::vector<Record>& documents) {
                      env.store.transaction([&] { feed(env, rerun, *actor, documents); });
                    });
  });
  if (!flag_at(rerun.details, "replace")) return end_rerun(env, rerun);
  change_operation(env, rerun.id, [](Operation& stored) { return stored.list = operation::kWaiting, true; });
}

}  // namespace starflow
