#include "pipeline/steps/job.hpp"

#include <fmt/core.h>

#include "items/wire.hpp"
#include "model/actor_keys.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {

Job::Job(const Env& env, Step&& step, const Budgets& budgets, Document input, std::optional<Document> named,
         std::shared_ptr<LiveTrace> live, std::uint64_t tag, bool is_firing)
    : preparer_(env.store.preparer()),
      step_(std::move(step)),
      trace_(std::move(live)),
      tag_(tag),
      is_firing_(is_firing),
      is_last_attempt_(step_.attempts + 1 >= env.settings.retry.attempts),
      derivation_({.settings = env.settings,
                   .actors = env.actors,
                   .clock = env.clock,
                   .step = step_,
                   .budgets = budgets,
                   .input = std::move(input),
                   .named = std::move(named),
                   .fetch = [&store = env.store](std::string_view id) { return fetch_document(store, id); },
                   .graph = env.graph,
                   .cancelled = &trace_->cancelled,
                   .storage = [this] { return arena_.storage(); }}) {}

bool Job::admit() {
  if (trace_->cancelled) return false;
  if (trace_->spent >= budgets().max_documents) {
    ending_ = Ending::exhausted;
    return false;
  }
  started_ = std::chrono::steady_clock::now();
  return true;
}

void Job::request_stop() {
  out_of_time_ = true;
  derivation_.request_stop();
}

void Job::finish(std::optional<Failure> failure) {
  derived_ = derivation_.seal();
  arena_.seal();
  seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  // An outage or a cancellation uses up no attempt.
  const bool put_off = derivation_.met_outage() || (derivation_.was_interrupted() && !out_of_time_);
  const Ending ending = failure ? Ending::failed : Ending::ran;
  end_as(put_off ? Ending::put_off : ending, std::move(failure));
  if (ending_ == Ending::ran) {
    trace_->spent += derived_.counted + derived_.looped;
    for (Item& output : derived_.outputs) prepare(preparer_, output);
  } else {
    derived_.outputs = {};
  }
}

void Job::hold(const Hold& hold) {
  hold_ = hold;
  derived_ = derivation_.seal();
  derived_.outputs = {};
  end_as(Ending::held);
}

void Job::end_as(Ending ending, std::optional<Failure> failure) {
  ending_ = ending;
  failure_ = std::move(failure);
}

void hand_off(const Env& env, const std::vector<std::shared_ptr<Job>>& jobs) {
  if (jobs.empty()) return;
  std::vector<Message> messages;
  for (const auto& job : jobs) {
    Lineage lineage = job->step().lineage;
    lineage.budgets = job->budgets();
    messages.push_back(hand_off_message(job->step().actor, job->step().id, job->input(), lineage));
  }
  std::vector<bool> routed;
  std::map<std::size_t, std::string> rejections;
  try {
    routed = env.bus.publish(messages);
  } catch (const Rejected& rejected) {
    routed = rejected.routed;
    for (const std::size_t place : rejected.places) rejections.emplace(place, rejected.what());
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (rejections.contains(i)) {
      jobs[i]->end_as(Job::Ending::failed, Failure::retryable(rejections.at(i)));
    } else if (routed[i]) {
      jobs[i]->end_as(Job::Ending::handed_off);
    } else {
      jobs[i]->end_as(Job::Ending::unroutable,
                      Failure::retryable(fmt::format(
                          "it is not among the enabled local actors ({}), and no queue is bound to {}",
                          env.actors.names(), messages[i].key)));
    }
  }
}

std::string record_failure(Step& step, const Failure& failure, const RetryPolicy& policy, Millis now) {
  const auto delay = policy.delay_after(++step.attempts, failure);
  step.become(delay ? StepState::open : StepState::failed);
  step.message = printable(without_keys(failure.what()), 1000);
  step.due = delay ? now + *delay : 0;
  std::string how = step.attempts == 1 ? "" : fmt::format(" after {} attempts", step.attempts);
  if (delay) how = fmt::format(", and tries again in {} s", static_cast<double>(*delay) / 1000);
  std::string text =
      fmt::format("actor {} failed on {}{}: {}", step.actor, printable(step.input_id), how, step.message);
  log::write(delay ? log::Level::warning : log::Level::error, text, step.lineage.trace_id);
  return text;
}

DeadLetter letter_for_step(const Step& step, const Document& input, std::string_view reason,
                           std::string message) {
  Message source = document_message(kNewKey, dtype_of(input), to_json(input));
  if (step.delivers) source.key = target_key(step.actor);
  return {.reason = std::string(reason),
          .message = std::move(message),
          .source = std::move(source),
          .identity = step.id,
          .actor = step.actor,
          .trace_id = step.lineage.trace_id,
          .step = step.id};
}

}  // namespace starflow
