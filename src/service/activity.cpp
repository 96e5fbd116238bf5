#include "service/activity.hpp"

namespace starflow {

void Activity::step_ran(std::string_view actor, std::string_view outcome, double /*seconds*/) {
  const std::lock_guard lock(mutex_);
  ++steps_[std::string(actor)][std::string(outcome)];
}

Counts Activity::steps(std::string_view actor) const {
  const std::lock_guard lock(mutex_);
  Counts sums;
  for (const auto& [name, counts] : steps_) {
    if (!actor.empty() && name != actor) continue;
    for (const auto& [outcome, count] : counts) sums[outcome] += count;
  }
  return sums;
}

void Activity::timer_set(Millis due) {
  const std::lock_guard lock(mutex_);
  if (due >= alarm_) return;
  alarm_ = due;
  alarm_moved_.notify_all();
}

void Activity::sleep(const Clock& clock, Millis span) {
  using std::chrono::steady_clock;
  const auto latest = steady_clock::now() + std::chrono::milliseconds(span);
  std::unique_lock lock(mutex_);
  while (steady_clock::now() < latest && alarm_ > clock.now()) {
    const std::chrono::milliseconds until_alarm(std::min(alarm_ - clock.now(), span));
    alarm_moved_.wait_until(lock, std::min(latest, steady_clock::now() + until_alarm));
  }
  if (alarm_ <= clock.now()) alarm_ = std::numeric_limits<Millis>::max();
}

}  // namespace starflow
