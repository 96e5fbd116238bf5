#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/job.hpp"

namespace starflow {

using Jobs = std::vector<std::shared_ptr<Job>>;

/// Serves one queue of steps. One thread may begin while another finishes. After Unavailable, call again with
/// the same argument.
class StepStage {
 public:
  StepStage(const Env& env, std::string queue, Gates& gates)
      : env_(env), queue_(std::move(queue)), gates_(gates) {}
  const std::string& queue() const { return queue_; }

  /// Returns a job for each ticket whose actor must run, and settles the others. Removes from `tickets` those
  /// that it has dealt with: call again while any are left.
  Jobs begin(std::vector<Delivery>& tickets);

  /// Records how jobs ended, applies their outputs and acknowledges their tickets. Returns the tickets that
  /// came for these steps meanwhile, to begin with.
  std::vector<Delivery> finish(const Jobs& jobs);

 private:
  const Env& env_;
  std::string queue_;
  Gates& gates_;
  std::mutex mutex_;
  /// The steps that are between begin and finish, each with the tickets that wait for it.
  std::unordered_map<std::string, std::vector<Delivery>> in_flight_;
};

// The two halves of the stage, each one transaction.
Jobs begin_steps(const Env& env, const std::string& queue, Gates& gates,
                 std::vector<const Delivery*> tickets);
void finish_steps(const Env& env, const std::string& queue, const Jobs& jobs);

}  // namespace starflow
