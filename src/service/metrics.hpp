#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "pipeline/records/env.hpp"
#include "service/stalls.hpp"

namespace starflow {

namespace stage {
inline constexpr std::string_view kIngest = "ingest";
inline constexpr std::string_view kBegin = "begin";
inline constexpr std::string_view kCommit = "commit";
inline constexpr std::string_view kTimers = "timers";
inline constexpr std::string_view kSchedules = "schedules";
}  // namespace stage

/// Reports its own lifetime as one batch of a stage.
class StageTimer {
 public:
  StageTimer(const Env& env, std::string_view stage) : monitor_(env.monitor), stage_(stage) {}
  ~StageTimer() {
    monitor_.stage_ran(stage_,
                       std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;

 private:
  Monitor& monitor_;
  std::string_view stage_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Every series is made at the start, so users' names add none, and counting needs no shared lock.
class Metrics : public Monitor {
 public:
  explicit Metrics(const Registry& actors);
  ~Metrics() override;
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  void ingested(std::string_view fate, std::size_t count) override;
  void step_ran(std::string_view actor, std::string_view outcome, double seconds) override;
  void stage_ran(std::string_view stage, double seconds) override;
  void stopped(std::string_view reason) override;
  void dead_letter(std::string_view reason) override;

  /// In Prometheus's text format, with the backlogs as they are now.
  std::string scrape(const Env& env, const std::vector<Stall>& stalls) const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace starflow
