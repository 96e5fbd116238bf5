#include "pipeline/steps/follow.hpp"

#include "model/guards.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/survey.hpp"

namespace starflow {
namespace {

// Whether it has changed the step.
bool take_findings(Step& step, const Survey& found, const Surveyor::Asker& asker) {
  Below below = found.below;
  for (const auto& [trace_id, stops] : found.stops_by_trace) {
    for (const auto& [reason, count] : stops) {
      if (trace_id != asker.trace.id) below.stops[reason] += count;
    }
  }
  if (found.has_undone_work && asker.exhausted)
    below.limited = true, ++below.stops[std::string(stop::kDocuments)];
  step.following = !below.actors.empty() || !below.held_actors.empty();
  if (step.following)
    below = {.owners = below.owners, .actors = below.actors, .held_actors = below.held_actors};
  below.owners.erase(asker.trace.id);
  const bool moved = step.state == StepState::shared && !found.owner.empty() && found.owner != step.owner;
  if (moved) step.owner = found.owner;
  step.epoch = asker.trace.epoch;
  return std::exchange(step.below, below) != below || moved || !step.following;
}

// A replay finds the steps that are linked to the failed one. These were linked too late for that.
void catch_up_with_replays(const Env& env, const std::vector<Step*>& saved) {
  std::set<std::string> failed;
  for (const Step* step : saved) failed.insert(step->below.failed_step);
  for (const auto& step : load_steps(env, {failed.begin(), failed.end()})) {
    if (step && step->state != StepState::failed) follow_replayed(env, step->id);
  }
}

void follow_page(const Env& env, Surveyor& surveyor, std::vector<Step>& steps, Followed& result) {
  TraceBook traces;
  std::set<std::string> accounts;
  for (const Step& step : steps) traces.want(step.lineage.trace_id), accounts.insert(step.lineage.account());
  traces.load(env);
  const Counts spent = budgets_spent(env, accounts);
  surveyor.read_ahead(steps);
  std::vector<Step*> changed;
  for (Step& step : steps) {
    const Trace& trace = traces.at(step.lineage.trace_id);
    Surveyor::Asker asker{trace,
                          spent.at(step.lineage.account()) >= trace.budgets_for(step.lineage).max_documents};
    const Survey found = trace.cancelled ? Survey() : surveyor.look_below(step, asker);
    bool took_up = false;
    if (!asker.offers.empty())
      env.store.transaction([&] { took_up = offer_steps(env, asker.offers, false); });
    if (took_up) {
      // The next look finds that work under way, or more that is undone.
      surveyor.forget_undone();
    } else if (trace.cancelled ? cancel_step(step, trace) : take_findings(step, found, asker)) {
      changed.push_back(&step);
    }
    result.waiting = result.waiting || step.following;
    result.changed = result.changed || took_up || !changed.empty();
  }
  if (changed.empty()) return;
  env.store.transaction([&] {
    save_steps(env, changed);
    catch_up_with_replays(env, changed);
  });
}

}  // namespace

bool cancel_step(Step& step, const Trace& trace) {
  if (step.state != StepState::open && (!step.following || step.is_open())) return false;
  if (step.state != StepState::done) step.become(StepState::cancelled);
  if (std::exchange(step.following, false)) step.below = {.limited = true};
  step.epoch = trace.epoch;
  return true;
}

Followed follow_steps(const Env& env, Actors actors, const std::function<bool()>& interrupted) {
  Followed result;
  Surveyor surveyor(env, actors == Actors::all_known);
  for_each_step(env, {.list = std::string(kFollowingSteps)}, [&](std::vector<Step>& steps) {
    follow_page(env, surveyor, steps, result);
    return !interrupted();
  });
  return result;
}

void follow_replayed(const Env& env, const std::string& id_of_step) {
  for_each_step(env, {.link = link_to_failure(id_of_step)}, [&](std::vector<Step>& steps) {
    std::set<std::string> traces;
    const auto saved = save_steps(env, map_to(steps, [&](Step& step) {
                                    traces.insert(step.lineage.trace_id);
                                    step.following = true;
                                    step.below = {};
                                    ++step.entries;
                                    return &step;
                                  }));
    relist_entered(env, traces);
    if (std::ranges::count(saved, false) > 0) throw_contended("a step");
    return true;
  });
}

}  // namespace starflow
