#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace starflow {

/// Spaces out the requests to each host. For several threads.
class HostPacer {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit HostPacer(std::chrono::nanoseconds gap) : gap_(gap) {}

  /// When the host may next be asked. If that is `now`, the turn is the caller's.
  Time take_turn(const std::string& host, Time now);
  /// Gives no turn before then.
  void hold(const std::string& host, Time until);

 private:
  std::chrono::nanoseconds gap_;
  std::mutex mutex_;
  std::map<std::string, Time> next_turns_;
  std::size_t prune_at_ = 0;
};

}  // namespace starflow
