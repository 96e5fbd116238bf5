#pragma once

#include <chrono>
#include <memory>

#include "items/derivation.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/steps/live_traces.hpp"
#include "pipeline/steps/output_arena.hpp"
#include "ports/task.hpp"

namespace starflow {

/// A step between `begin` and `finish`: on its way through a mailbox, or to an external actor.
class Job final : public Task {
 public:
  enum class Ending {
    /// It did not run, or not to its end, for a reason that is not the actor's.
    put_off,
    /// It must wait at its actor's gate.
    held,
    /// Its trace has used up max_documents.
    exhausted,
    ran,
    failed,
    handed_off,
    unroutable,
  };

  Job(const Env& env, Step&& step, const Budgets& budgets, Document input, std::optional<Document> named,
      std::shared_ptr<LiveTrace> live, std::uint64_t tag, bool is_firing);

  bool admit() override;
  Context& context() override { return derivation_; }
  bool was_refused() const override { return step_.was_refused; }
  bool is_last_attempt() const override { return is_last_attempt_; }
  bool needs_fresh_replies() const override { return is_firing_; }
  void request_stop() override;
  void finish(std::optional<Failure> failure) override;
  void hold(const Hold& hold) override;
  /// In place of running.
  void end_as(Ending ending, std::optional<Failure> failure = {});

  /// Before each try at committing it. No copy of an output may last from one try to the next.
  void drop_copies() { arena_.drop_copies(); }

  const Step& step() const { return step_; }
  const Document& input() const { return derivation_.input(); }
  const Budgets& budgets() const { return derivation_.budgets(); }
  std::uint64_t tag() const { return tag_; }

  Ending ending() const { return ending_; }
  const std::optional<Failure>& failure() const { return failure_; }
  const Hold& held_by() const { return hold_; }
  Derived& derived() { return derived_; }
  const Derived& derived() const { return derived_; }
  double seconds() const { return seconds_; }

 private:
  Preparer preparer_;
  const Step step_;
  std::shared_ptr<LiveTrace> trace_;
  std::uint64_t tag_;
  bool is_firing_;
  bool is_last_attempt_;
  std::atomic<bool> out_of_time_ = false;
  OutputArena arena_;
  Derivation derivation_;

  std::chrono::steady_clock::time_point started_;
  double seconds_ = 0;
  Ending ending_ = Ending::put_off;
  std::optional<Failure> failure_;
  Hold hold_;
  Derived derived_;
};

/// Publishes each job's target to its external actor, and ends the job by what the bus says.
void hand_off(const Env& env, const std::vector<std::shared_ptr<Job>>& jobs);

/// Counts a failed attempt, and logs it. The step is then open with a due time, or failed. Returns the text
/// for its dead letter.
std::string record_failure(Step& step, const Failure& failure, const RetryPolicy& policy, Millis now);
DeadLetter letter_for_step(const Step& step, const Document& input, std::string_view reason,
                           std::string message);

}  // namespace starflow
