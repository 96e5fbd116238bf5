#include "service/alarm.hpp"

#include <algorithm>

namespace starflow {

void Alarm::set(Millis due) {
  const std::lock_guard lock(mutex_);
  if (due >= due_) return;
  due_ = due;
  moved_.notify_all();
}

bool Alarm::sleep(const Clock& clock, Millis span) {
  using std::chrono::steady_clock;
  const auto latest = steady_clock::now() + std::chrono::milliseconds(span);
  std::unique_lock lock(mutex_);
  while (steady_clock::now() < latest && due_ > clock.now()) {
    const std::chrono::milliseconds until_due(std::min(due_ - clock.now(), span));
    moved_.wait_until(lock, std::min(latest, steady_clock::now() + until_due));
  }
  if (due_ > clock.now()) return false;
  due_ = std::numeric_limits<Millis>::max();
  return true;
}

}  // namespace starflow
