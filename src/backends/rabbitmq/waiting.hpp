// How a connection's thread waits, and how other threads interrupt it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <utility>

namespace starflow::rabbitmq {

using Instant = std::chrono::steady_clock::time_point;
inline Instant steady_now() { return std::chrono::steady_clock::now(); }

/// The connection is of no further use.
struct Lost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Backoff {
 public:
  /// When to try again. The delay doubles, and starts over after a spell with no failure.
  Instant after_failure(Instant now) {
    if (now > retry_at_ + 2 * kLongest) delay_ = kShortest;
    retry_at_ = now + std::exchange(delay_, std::min(2 * delay_, kLongest));
    return retry_at_;
  }

 private:
  static constexpr std::chrono::milliseconds kShortest{50};
  static constexpr std::chrono::milliseconds kLongest{2000};
  std::chrono::milliseconds delay_ = kShortest;
  Instant retry_at_;
};

class Waiter {
 public:
  Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  /// Until the deadline, a wake, or one of the poll events on `fd` (-1 for none). Returns the events that
  /// came. Throws Lost once the time allowed by `stop` is over.
  int wait(int fd, int events, Instant deadline);

  void wake();
  bool woken() const { return woken_; }
  /// Call before looking for work, so that no wake is missed.
  void rearm() { woken_ = false; }

  /// Leaves a moment for an orderly close.
  void stop();
  bool stopping() const { return give_up_at_.load() != Instant::max(); }

 private:
  void signal() const;

  int event_fd_;
  std::atomic<bool> woken_ = false;
  std::atomic<Instant> give_up_at_ = Instant::max();
};

}  // namespace starflow::rabbitmq
