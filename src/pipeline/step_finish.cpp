#include <fmt/core.h>

#include <deque>

#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/apply.hpp"
#include "pipeline/dead_letter.hpp"
#include "pipeline/events.hpp"
#include "pipeline/offers.hpp"
#include "pipeline/records.hpp"
#include "pipeline/step_stage.hpp"
#include "pipeline/wire.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

DeadLetter letter_for_step(const Job& job, const Step& step) {
  const std::string how = step.attempts == 1 ? "" : fmt::format(" after {} attempts", step.attempts);
  Message source = document_message(kNewKey, dtype_of(job.input()), to_json(job.input()));
  if (step.delivers) source.key = target_key(step.actor);
  return {.reason = std::string(job.ending() == Job::Ending::unroutable ? dead::kUnroutable : dead::kFailed),
          .message = fmt::format("actor {} failed on {}{}: {}", step.actor, printable(step.input_id), how,
                                 step.message),
          .source = std::move(source),
          .identity = step.id,
          .actor = step.actor,
          .trace_id = step.lineage.trace_id,
          .step = step.id};
}

// One try at recording how a batch of jobs ended, against their steps as they are stored now.
class Finishing {
 public:
  explicit Finishing(const Env& env) : env_(env) {}
  Finishing(const Finishing&) = delete;
  Finishing& operator=(const Finishing&) = delete;
  // The outputs go back to their jobs, in case the batch has to be tried again.
  ~Finishing() {
    for (auto& entry : entries_) {
      if (entry.holds_outputs) entry.job->derived().outputs = std::move(entry.step.pending);
    }
  }

  // Returns the jobs whose step another writer changed meanwhile.
  std::vector<Job*> run(const std::vector<Job*>& jobs, bool first_try) {
    std::vector<Job*> unsure;
    std::vector<std::string> ids;
    for (Job* job : jobs) {
      // Where the step's own write comes first, that write shows whether it has changed, and no reading is
      // needed.
      if (first_try && job->ending() == Job::Ending::ran && is_written_first(job->derived())) {
        decide(entries_.emplace_back(Entry{job, job->step()}));
      } else {
        unsure.push_back(job);
        ids.push_back(job->step().id);
      }
    }
    auto steps = load_steps(env_, ids);
    for (std::size_t i = 0; i < unsure.size(); ++i) {
      if (auto& step = steps[i]) decide(entries_.emplace_back(Entry{unsure[i], std::move(*step)}));
    }
    bury(env_, std::move(letters_));
    std::vector<Step*> changes;
    changes.reserve(changed_.size());
    for (Entry* entry : changed_) changes.push_back(&entry->step);
    const auto saved = save_steps(env_, changes);
    std::vector<Job*> beaten;
    for (std::size_t i = 0; i < saved.size(); ++i) {
      Step& step = changed_[i]->step;
      if (!saved[i]) {
        beaten.push_back(changed_[i]->job);
      } else if (step.state == StepState::ran) {
        applying_.push_back(&step);
      } else {
        to_follow_up_.push_back(&step);
      }
    }
    follow_up(env_, to_follow_up_);
    apply_steps(env_, applying_, false);
    apply_steps(env_, resuming_, true);
    return beaten;
  }

 private:
  struct Entry {
    Job* job;
    Step step;
    bool holds_outputs = false;
  };

  static bool is_empty(const Derived& derived) { return derived.outputs.empty() && derived.cut == 0; }

  // Without a transaction the outputs go into the step first, so that a repeat applies these and no others.
  bool is_written_first(const Derived& derived) const { return is_empty(derived) || !env_.store.atomic(); }

  void decide(Entry& entry) {
    const Job& job = *entry.job;
    Step& step = entry.step;
    if (step.state != StepState::open || step.attempts != job.step().attempts) {
      // Another result came first, or an earlier try at this batch broke off. Either way, see it through.
      if (step.state == StepState::ran) resuming_.push_back(&step);
      if (step.state != StepState::ran && !env_.store.atomic()) to_follow_up_.push_back(&step);
      return;
    }
    // The step has a new ticket, whose turn a job that came to nothing must leave alone.
    const bool worked = job.ending() == Job::Ending::ran || job.ending() == Job::Ending::handed_off;
    if (step.reopened != job.step().reopened && !worked) return;
    switch (job.ending()) {
      case Job::Ending::put_off:
        // It is begun again, and then stopped if its trace is cancelled.
        step.due = 0;
        changed_.push_back(&entry);
        return;
      case Job::Ending::exhausted:
        step.exhausted = job.budgets().max_documents;
        step.become(StepState::stopped, stop::kDocuments);
        changed_.push_back(&entry);
        return;
      case Job::Ending::handed_off:
        env_.monitor.step_ran(step.actor, "handed_off", 0);
        step.become(StepState::handed_off);
        changed_.push_back(&entry);
        return;
      case Job::Ending::ran:
        return succeed(entry);
      case Job::Ending::failed:
      case Job::Ending::unroutable:
        return fail(entry);
    }
  }

  void succeed(Entry& entry) {
    Derived& derived = entry.job->derived();
    Step& step = entry.step;
    env_.monitor.step_ran(step.actor, "done", entry.job->seconds());
    step.become(StepState::ran);
    step.due = 0;
    step.yield = {.derived = derived.counted, .cut = derived.cut, .fanout = entry.job->budgets().max_fanout};
    if (is_empty(derived)) step.become(StepState::done);
    if (is_written_first(derived)) {
      changed_.push_back(&entry);
    } else {
      applying_.push_back(&step);
    }
    step.pending = std::move(derived.outputs);
    entry.holds_outputs = true;
  }

  void fail(Entry& entry) {
    const Job& job = *entry.job;
    const Failure failure = job.failure().value_or(Failure::retryable("no cause was given"));
    Step& step = entry.step;
    step.message = printable(failure.what(), 1000);
    ++step.attempts;
    const bool retry = failure.retry() && step.attempts < env_.settings.retry.attempts;
    env_.monitor.step_ran(step.actor, retry ? "retry" : "failed", job.seconds());
    if (retry) {
      const Millis delay = env_.settings.retry.delay_after(step.attempts);
      step.due = env_.clock.now() + delay;
      log::warning(fmt::format("actor {} failed on {}, and tries again in {} s: {}", step.actor,
                               printable(step.input_id), static_cast<double>(delay) / 1000, step.message),
                   step.lineage.trace_id);
    } else {
      step.become(StepState::failed);
      step.due = 0;
      log::error(letters_.emplace_back(letter_for_step(job, step)).message, step.lineage.trace_id);
    }
    changed_.push_back(&entry);
  }

  const Env& env_;
  std::deque<Entry> entries_;
  std::vector<Entry*> changed_;
  std::vector<Step*> applying_;
  std::vector<Step*> resuming_;
  std::vector<const Step*> to_follow_up_;
  std::vector<DeadLetter> letters_;
};

}  // namespace

void finish_steps(const Env& env, const std::string& queue, const Jobs& jobs) {
  if (jobs.empty()) return;
  env.store.transaction([&] {
    std::vector<Job*> left;
    std::vector<std::uint64_t> tags;
    std::vector<Document> events;
    for (const auto& job : jobs) {
      left.push_back(job.get());
      tags.push_back(job->tag());
      events.insert(events.end(), job->derived().events.begin(), job->derived().events.end());
    }
    record_events(env, events);
    for (int round = 0; !left.empty(); ++round) {
      if (round == kMostRounds) throw_contended("a step");
      left = Finishing(env).run(left, round == 0);
    }
    env.bus.ack(queue, tags);
  });
}

}  // namespace starflow
