#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "service/alarm.hpp"
#include "service/metrics.hpp"

namespace starflow {

/// What this process has done since it started, and the alarms that wake its chores. Thread safe.
class Activity : public Monitor {
 public:
  /// From now on it keeps metrics too. Call it before any stage runs.
  const Metrics& measure(const Registry& actors);

  void ingested(std::string_view fate, std::size_t count) override;
  void stage_ran(std::string_view stage, double seconds) override;
  void stopped(std::string_view reason) override;
  void dead_letter(std::string_view reason) override;
  void step_ran(std::string_view actor, std::string_view outcome, double seconds) override;
  void timer_set(Millis due) override { delays.set(due); }
  void following() override { followers.set(0); }
  void waiting() override { gates.set(0); }

  /// By outcome, for one actor or for all.
  Counts steps(std::string_view actor = {}) const;

  /// Grows with each document that comes in.
  std::atomic<std::size_t> ingests = 0;
  Alarm delays;
  Alarm followers;
  Alarm gates;

 private:
  std::optional<Metrics> metrics_;
  mutable std::mutex mutex_;
  std::map<std::string, Counts, std::less<>> steps_;
};

}  // namespace starflow
