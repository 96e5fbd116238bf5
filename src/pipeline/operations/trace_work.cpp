#include "pipeline/operations/trace_work.hpp"

#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "pipeline/steps/walk.hpp"

namespace starflow {

void for_each_shared_step(const Env& env, const Trace& trace, const std::function<void(const Step&)>& visit) {
  std::vector<Step> tops;
  for_each_step(env, steps_of_trace(trace.id), [&](std::vector<Step>& steps) {
    std::erase_if(steps, [](const Step& step) { return step.state != StepState::shared; });
    return std::ranges::move(steps, std::back_inserter(tops)), true;
  });
  Walker(env, true).walk(tops, trace, [&](const Encounter& met) {
    const Step& step = met.doer != nullptr ? *met.doer : met.listed;
    if (met.stop.empty() && step.lineage.trace_id != trace.id) visit(step);
    return Onward::below;
  });
}

TraceWork::TraceWork(const Env& env, const Trace& trace) : ended(trace.started) {
  const auto note = [&](const Step& step) {
    if (step.state == StepState::shared) return;
    ended = std::max(ended, step.ended_at);
    marking = std::string(stricter_tlp(marking, stricter_tlp(step.marking, step.lineage.scope.tlp)));
    Piece& piece = pieces[step.input_id][step.actor];
    piece.is_done = piece.is_done || step.is_complete();
    piece.is_unfinished = piece.is_unfinished || (!step.is_complete() && step.reason != stop::kCycle &&
                                                  step.reason != stop::kFixedPoint);
    const Outputs& outputs = step.outputs;
    piece.emitted.insert(outputs.emitted.begin(), outputs.emitted.end());
    piece.updated.insert(outputs.updated.begin(), outputs.updated.end());
    piece.relations.insert(outputs.relations.begin(), outputs.relations.end());
    piece.transients.insert(outputs.transients.begin(), outputs.transients.end());
  };
  for_each_step(env, steps_of_trace(trace.id),
                [&](const std::vector<Step>& steps) { return std::ranges::for_each(steps, note), true; });
  for_each_shared_step(env, trace, note);
  // An external actor answers after its step has ended.
  for_each_record(env.store, {.table = Table::visits, .prefix = step_id_in(trace.id, "")},
                  [&](const Record& visit) { ended = std::max(ended, integer_at(visit.body, "at")); });
}

json::array describe_relations(const Env& env, const std::set<std::string>& ids) {
  json::array described;
  for_each_stored(env.store, Table::documents, std::vector(ids.begin(), ids.end()),
                  [&](const std::vector<Record>& relations) {
                    for (const auto& [id, rev, relation] : relations) {
                      for (const std::string_view target : targets_of(relation))
                        described.emplace_back(Document{{"id", id},
                                                        {"source", source_of(relation)},
                                                        {"predicate", predicate_of(relation)},
                                                        {"target", target}});
                    }
                  });
  return described;
}

}  // namespace starflow
