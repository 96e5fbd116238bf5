#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "sql/locks.hpp"

namespace starflow::sqlite {

/// Wakes the receiver of a queue when it may have messages. One thread watches for other processes' commits
/// on behalf of all the queues, so that waiting costs next to nothing. Thread safe.
class Arrivals {
 public:
  explicit Arrivals(std::filesystem::path file) : file_(std::move(file)) {}
  Arrivals(const Arrivals&) = delete;
  Arrivals& operator=(const Arrivals&) = delete;
  ~Arrivals();

  void announce(const std::string& queue);
  void listen(const std::string& queue, const std::function<void()>& listener);
  /// True if something was announced since the last wait; false at the deadline, or once stopped.
  bool wait(const std::string& queue, Deadline deadline);
  /// Ends early only when stopped.
  void pause(Deadline deadline);
  void stop();
  bool stopped();

 private:
  struct Bell {
    void ring();

    std::function<void()> listener;
    std::condition_variable waiter;
    bool rung = false;
  };

  void watch();
  void announce_all();

  std::filesystem::path file_;
  std::mutex mutex_;
  std::map<std::string, Bell> bells_;
  std::condition_variable stopping_;
  bool stopped_ = false;
  /// Started by the first that waits or listens.
  std::thread watcher_;
};

}  // namespace starflow::sqlite
