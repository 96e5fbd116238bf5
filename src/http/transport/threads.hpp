// The ways from the I/O thread to the workers, and back.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "http/transport/wire.hpp"

namespace starflow::transport {

class Workers {
 public:
  void start(std::size_t count);
  /// Tasks that wait or run.
  std::size_t load();
  /// The task must not throw.
  void submit(Task task);
  /// Waits for the running tasks and drops the rest.
  void stop();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  std::size_t running_ = 0;
  bool stopped_ = false;
  std::vector<std::thread> threads_;
};

/// Takes tasks for the loop from any thread. It may outlive the loop, once closed.
class Inbox {
 public:
  explicit Inbox(EventLoop& loop) : loop_(&loop) {}

  void post(Task task);
  void close();

 private:
  std::mutex mutex_;
  EventLoop* loop_;
};

}  // namespace starflow::transport
