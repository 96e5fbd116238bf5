#include "pipeline/support/withdrawn_steps.hpp"

#include "model/guards.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

std::int64_t withdraw_open_steps(const Env& env) {
  std::int64_t count = 0;
  const auto withdraw = [&](std::vector<Step>& steps) {
    std::set<std::string> anchors;
    for (const Step& step : steps) anchors.insert(step.anchor);
    const auto gone = retracted_among(env, anchors);
    std::vector<Step*> cancelled;
    for (Step& step : steps) {
      if (step.state != StepState::open || !gone.contains(step.anchor)) continue;
      step.become(StepState::cancelled, stop::kRetracted);
      step.awaits = step.anchor;
      cancelled.push_back(&step);
    }
    // One that another writer changes first is withdrawn when it begins.
    if (!cancelled.empty())
      env.store.transaction([&] { count += std::ranges::count(save_steps(env, cancelled), true); });
    resume_steps(env, gone);
    return true;
  };
  for (const std::string& list : env.store.lists(Table::steps)) {
    if (list != kFollowingSteps) for_each_step(env, {.list = list}, withdraw);
  }
  return count;
}

void resume_steps(const Env& env, const std::set<std::string>& document_ids) {
  if (document_ids.empty()) return;
  const auto gone = retracted_among(env, document_ids);
  std::vector<std::string> links;
  for (const std::string& id : document_ids) {
    if (!gone.contains(id)) links.push_back(link_to_input(id));
  }
  env.store.find(Table::steps, By::link, links, [&](const std::vector<std::string>& ids) {
    env.store.transaction([&] {
      const auto steps = load_steps(env, ids);
      std::vector<Step*> opened;
      std::set<std::string> traces;
      for (const auto& step : steps) {
        if (!step || step->reason != stop::kRetracted) continue;
        step->become(StepState::open);
        ++step->entries;
        opened.push_back(&*step);
        traces.insert(step->lineage.trace_id);
      }
      const auto saved = save_steps(env, opened);
      relist_entered(env, traces);
      if (std::ranges::count(saved, false) > 0) throw_contended("a step");
    });
  });
}

}  // namespace starflow
