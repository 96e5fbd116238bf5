#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace starflow {

/// A flag that threads can sleep on.
class Signal {
 public:
  void raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    changed_.notify_all();
  }
  void lower() { raised_ = false; }
  bool raised() const { return raised_; }

  /// Sleeps until it is raised or the time is up, and says whether it is raised.
  bool wait_for(std::chrono::steady_clock::duration time) const {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return raised(); });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::atomic<bool> raised_ = false;
};

}  // namespace starflow
