#include <deque>

#include "model/guards.hpp"
#include "model/target.hpp"
#include "pipeline/records/events.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/apply.hpp"
#include "pipeline/steps/stage.hpp"

namespace starflow {
namespace {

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
    const auto ids = first_try ? steps_to_read(jobs) : map_to(jobs, [](Job* job) { return job->step().id; });
    auto steps = load_steps(env_, ids);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (ids[i].empty()) decide(entries_.emplace_back(jobs[i], jobs[i]->step()));
      if (auto& step = steps[i]) decide(entries_.emplace_back(jobs[i], std::move(*step)));
    }
    store_dead_letters(env_, std::move(letters_));
    const auto saved = save_steps(env_, map_to(changed_, [](Entry* entry) { return &entry->step; }));
    std::vector<Job*> beaten;
    for (std::size_t i = 0; i < saved.size(); ++i) {
      if (!saved[i]) beaten.push_back(changed_[i]->job);
      if (saved[i] && changed_[i]->step.state == StepState::ran) applying_.push_back(&changed_[i]->step);
    }
    act_on(env_, unchanged_);
    apply_steps(env_, applying_);
    take_over_steps(env_, resumed_);
    return beaten;
  }

 private:
  struct Entry {
    Entry(Job* ended, auto&& stored) : job(ended), step(std::forward<decltype(stored)>(stored)) {}

    Job* job;
    Step step;
    bool holds_outputs = false;
  };

  static bool is_empty(const Derived& derived) { return derived.outputs.empty() && derived.cut == 0; }

  // Without a transaction the outputs go into the step first, so that a repeat applies these and no others.
  bool is_written_first(const Derived& derived) const {
    return is_empty(derived) || needs_write_ahead(env_.store);
  }

  // Empty for those that are as they began. Where the step's own write comes first, that write will show it.
  std::vector<std::string> steps_to_read(const std::vector<Job*>& jobs) const {
    std::vector<std::string> ids(jobs.size());
    std::vector<std::size_t> unsure;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const bool ran = jobs[i]->ending() == Job::Ending::ran;
      if (!ran) ids[i] = jobs[i]->step().id;
      if (ran && !is_written_first(jobs[i]->derived())) unsure.push_back(i);
    }
    if (unsure.empty()) return ids;
    const auto revs =
        env_.store.revisions(Table::steps, map_to(unsure, [&](std::size_t i) { return jobs[i]->step().id; }));
    for (auto rev = revs.begin(); const std::size_t i : unsure) {
      if (*rev++ != jobs[i]->step().rev) ids[i] = jobs[i]->step().id;
    }
    return ids;
  }

  void decide(Entry& entry) {
    const Job& job = *entry.job;
    Step& step = entry.step;
    // Another result or a cancel came first, or an earlier try at this batch broke off.
    const bool is_this_turn = step.turn == job.step().turn;
    const bool cannot_apply = job.ending() == Job::Ending::failed && !job.derived().outputs.empty();
    if (step.state == StepState::ran && is_this_turn && !cannot_apply) return resumed_.push_back(&step);
    if (!step.is_open() || !is_this_turn) return unchanged_.push_back(&step);

    step.epoch = job.step().epoch;
    step.marking = job.step().marking;
    if (!scope_id_of(job.input()).empty()) step.lineage.scope = job.step().lineage.scope;
    switch (job.ending()) {
      case Job::Ending::put_off:
        // It is begun again, and then stopped if its trace is cancelled.
        step.become(StepState::open);
        break;
      case Job::Ending::held:
        step.become(StepState::open);
        step.waits = true;
        // It goes last, in case it is the one input that the service will never take.
        if (job.held_by().is_own) step.due = job.held_by().until;
        step.was_refused = step.was_refused || (job.held_by().is_own && job.held_by().reason == hold::kKey);
        break;
      case Job::Ending::exhausted:
        step.become(StepState::stopped, stop::kDocuments);
        break;
      case Job::Ending::handed_off:
        env_.monitor.step_ran(step.actor, "handed_off", 0);
        step.become(StepState::handed_off);
        break;
      case Job::Ending::ran:
        return succeed(entry);
      case Job::Ending::failed:
      case Job::Ending::unroutable:
        fail(job, step);
    }
    changed_.push_back(&entry);
  }

  void succeed(Entry& entry) {
    Derived& derived = entry.job->derived();
    Step& step = entry.step;
    env_.monitor.step_ran(step.actor, "done", entry.job->seconds());
    step.outputs = {.derived = derived.counted,
                    .looped = derived.looped,
                    .cut = derived.cut,
                    .fanout = derived.cut > 0 ? entry.job->budgets().max_fanout : 0};
    step.become(is_empty(derived) ? StepState::done : StepState::ran);
    if (!is_empty(derived)) step.ran_at = env_.clock.now();
    is_written_first(derived) ? changed_.push_back(&entry) : applying_.push_back(&step);
    step.pending = std::move(derived.outputs);
    entry.holds_outputs = true;
  }

  void fail(const Job& job, Step& step) {
    const Failure failure = job.failure().value_or(Failure::retryable("no cause was given"));
    std::string message = record_failure(step, failure, env_.settings.retry, env_.clock.now());
    env_.monitor.step_ran(step.actor, step.is_open() ? "retry" : "failed", job.seconds());
    const std::string_view reason =
        job.ending() == Job::Ending::unroutable ? dead::kUnroutable : dead::kFailed;
    if (!step.is_open()) letters_.push_back(letter_for_step(step, job.input(), reason, std::move(message)));
  }

  const Env& env_;
  std::deque<Entry> entries_;
  std::vector<Entry*> changed_;
  std::vector<Step*> applying_;
  std::vector<Step*> resumed_;
  std::vector<const Step*> unchanged_;
  std::vector<DeadLetter> letters_;
};

}  // namespace

void finish_steps(const Env& env, const std::string& queue, const Jobs& jobs) {
  if (jobs.empty()) return;
  for (const auto& job : jobs) job->drop_copies();
  env.store.transaction([&] {
    std::vector<Document> events;
    for (const auto& job : jobs) std::ranges::copy(job->derived().events, std::back_inserter(events));
    record_events(env, events);
    for (auto next = jobs.begin(); next != jobs.end();) {
      std::vector<Job*> left;
      for (std::size_t records = 0; next != jobs.end() && records < part_size(env.store); ++next)
        records += 1 + left.emplace_back(next->get())->derived().outputs.size();
      for (int round = 0; !left.empty(); ++round) {
        if (round == kMostRounds) throw_contended("a step");
        left = Finishing(env).run(left, round == 0);
      }
    }
    env.bus.ack(queue, map_to(jobs, [](const auto& job) { return job->tag(); }));
  });
}

}  // namespace starflow
