#pragma once

#include <condition_variable>
#include <limits>
#include <mutex>

#include "ports/clock.hpp"

namespace starflow {

/// Wakes one sleeper early. Thread safe.
class Alarm {
 public:
  void set(Millis due);
  /// Sleeps for `span`, or until a time that was set since the last sleep has come. True in that case.
  bool sleep(const Clock& clock, Millis span);

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  Millis due_ = std::numeric_limits<Millis>::max();
};

}  // namespace starflow
