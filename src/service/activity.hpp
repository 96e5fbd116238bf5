#pragma once

#include <condition_variable>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "service/metrics.hpp"

namespace starflow {

/// What this process has done since it started, and the alarm that wakes its timers. Thread safe.
class Activity : public Monitor {
 public:
  /// From now on it keeps metrics too. Call it before any stage runs.
  const Metrics& measure(const Registry& actors);

  void ingested(std::string_view fate, std::size_t count) override;
  void stage_ran(std::string_view stage, double seconds) override;
  void stopped(std::string_view reason) override;
  void dead_letter(std::string_view reason) override;
  void step_ran(std::string_view actor, std::string_view outcome, double seconds) override;
  void timer_set(Millis due) override;

  /// By outcome, for one actor or for all.
  Counts steps(std::string_view actor = {}) const;

  /// Sleeps for `span`, or until a timer that was set since the last sleep is due.
  void sleep(const Clock& clock, Millis span);

 private:
  std::optional<Metrics> metrics_;
  mutable std::mutex mutex_;
  std::map<std::string, Counts, std::less<>> steps_;
  std::condition_variable alarm_moved_;
  Millis alarm_ = std::numeric_limits<Millis>::max();
};

}  // namespace starflow
