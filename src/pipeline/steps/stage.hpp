#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/steps/job.hpp"
#include "pipeline/steps/quarantine.hpp"

namespace starflow {

using Jobs = std::vector<std::shared_ptr<Job>>;

/// What the stages of one process share.
struct Runner {
  Runner();
  /// Names the process in its leases.
  const std::string id;
  LiveTraces traces;
  Quarantine quarantine;
};

/// Serves one queue of steps. One thread may begin while another finishes. After Unavailable, call again with
/// the same argument.
class StepStage {
 public:
  StepStage(const Env& env, std::string queue, Runner& runner)
      : env_(env), queue_(std::move(queue)), runner_(runner) {}
  const std::string& queue() const { return queue_; }

  /// Takes the tickets, and returns a job for each whose actor must run now. It settles the others, or keeps
  /// them.
  Jobs begin(std::vector<Delivery>& tickets);
  /// Records how jobs ended, applies their outputs and acknowledges their tickets.
  void finish(const Jobs& jobs);
  /// For jobs that cannot be finished. The sweep brings their steps back.
  void forget(const Jobs& jobs);
  /// At an orderly end: ends the leases of the unfinished jobs, so that nobody takes them for a crash.
  void end_leases();

  /// Some of the tickets that were kept, to begin again. No new ones should be taken while it keeps any.
  std::vector<Delivery> take_kept();
  bool keeps_tickets() const;

 private:
  struct InFlight {
    std::string lease;
    Quarantine::Pass pass;
    /// One that came meanwhile, and may be for the step's next turn.
    std::optional<Delivery> ticket;
  };

  const Env& env_;
  std::string queue_;
  Runner& runner_;
  mutable std::mutex mutex_;
  /// The steps that are between begin and finish.
  std::unordered_map<std::string, InFlight> in_flight_;
  std::vector<Delivery> kept_;
  Quarantine::Pass reservation_;
};

/// The first half of the stage, for at most one ticket of each step.
struct Begun {
  struct Started {
    std::shared_ptr<Job> job;
    std::string lease;
    Quarantine::Pass pass;
  };
  std::vector<Started> started;
  /// The tickets that must come again: the quarantine has no room, or another writer got between.
  std::vector<const Delivery*> kept;
  bool waits_to_run_alone = false;
};
Begun begin_steps(const Env& env, const std::string& queue, Runner& runner,
                  const std::vector<const Delivery*>& tickets);
/// The second half, in one transaction.
void finish_steps(const Env& env, const std::string& queue, const Jobs& jobs);

/// Sends new tickets for the steps that have been open since `until`, if their queue is empty.
void sweep_queue(const Env& env, const std::string& queue, Millis until);

}  // namespace starflow
