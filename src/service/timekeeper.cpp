#include "service/timekeeper.hpp"

#include <algorithm>

#include "pipeline/timers/delays.hpp"
#include "pipeline/timers/schedules.hpp"
#include "service/metrics.hpp"

namespace starflow {
namespace {

// How soon it notices what other processes have set, and a clock that jumps ahead.
constexpr Millis kLookForTimersEvery = 500;

}  // namespace

Millis Timekeeper::tick() {
  const Millis now = env_.clock.now();
  if (!env_.bus.leads(table_ == Table::steps ? kTimersRole : "schedules")) {
    last_tick_.reset();
    return now + kLookForTimersEvery;
  }
  if (!last_tick_ && table_ == Table::schedules) adopt_schedules(env_);
  // A new leader cannot know what the clock did before it.
  if (!last_tick_ || now < *last_tick_ - 1000) pull_back(env_, table_);
  last_tick_ = now;

  const auto due = first_due(env_, table_);
  if (!due || *due > now) return std::min(due.value_or(now + kLookForTimersEvery), now + kLookForTimersEvery);
  const StageTimer timer(env_, table_ == Table::schedules ? stage::kSchedules : stage::kTimers);
  (table_ == Table::schedules ? fire_schedules : queue_due_steps)(env_);
  return now;
}

}  // namespace starflow
