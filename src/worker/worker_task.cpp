#include "worker/worker_task.hpp"

namespace starflow {

WorkerTask::WorkerTask(const Workplace& place, Request request)
    : place_(place),
      request_(std::move(request)),
      derivation_({.settings = place.settings,
                   .actors = place.actors,
                   .clock = place.clock,
                   .step = request_.step,
                   .budgets = request_.step.lineage.budgets,
                   .input = std::move(request_.input),
                   .fetch = [](std::string_view) { return std::optional<Document>(); }}) {
  // Part of the ids of the actor's events, which would otherwise conflict with those of an earlier run.
  request_.step.writes = place.clock.now();
}

void WorkerTask::finish(std::optional<Failure> failure) {
  derived_ = derivation_.seal();
  failure_ = std::move(failure);
}

void WorkerTask::hold(const Hold& hold) {
  derived_ = derivation_.seal();
  hold_ = hold;
}

Answer WorkerTask::take_answer() {
  return hold_ ? answer_hold(place_, request_, derived_, *hold_)
               : answer_run(place_, request_, std::move(derived_), failure_);
}

}  // namespace starflow
