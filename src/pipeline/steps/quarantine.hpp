// Finds the input that crashes a process. Each crash makes suspects of all steps that were leased, and the
// more often a step has been one, the fewer run with it. Its last attempt runs alone.
#pragma once

#include <memory>
#include <mutex>

namespace starflow {

/// One for a process. Thread safe.
class Quarantine {
 public:
  /// Held until a step's result is stored. Null if the step must wait.
  using Pass = std::shared_ptr<const void>;

  /// For any number of steps that no crash has touched.
  Pass admit();
  /// For one suspect, which has so many attempts left after this one.
  Pass admit_suspect(std::int64_t attempts_left);
  /// While this is held, only a step that runs alone is admitted, so that its turn comes.
  Pass reserve() const { return reservations_; }

 private:
  // Each counts its holders, and is idle when the quarantine is the only one.
  const Pass clear_ = std::make_shared<char>();
  const Pass suspects_ = std::make_shared<char>();
  const Pass alone_ = std::make_shared<char>();
  const Pass reservations_ = std::make_shared<char>();
  std::mutex mutex_;
};

}  // namespace starflow
