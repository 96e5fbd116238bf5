#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "ports/task.hpp"

namespace starflow {

/// Runs one actor: a bounded mailbox, `concurrency` instances with a thread each, its rate and its time-out.
/// A thread cannot be killed, so an instance that ignores its time-out is left behind and replaced.
class ActorHost {
 public:
  /// Called once for each task that was admitted or refused, on one of the host's threads. May block.
  using Done = std::function<void(std::shared_ptr<Task>)>;

  /// Makes the instances, so it throws what the actor's `create` throws.
  ActorHost(const ActorDefinition& actor, std::size_t capacity, Done done);
  ~ActorHost();
  ActorHost(const ActorHost&) = delete;
  ActorHost& operator=(const ActorHost&) = delete;

  /// Waits for room in the mailbox. False once stopped.
  bool tell(std::shared_ptr<Task> task);

  /// Starts no further task. Those that wait are dropped, with no call to `done`.
  void close();
  /// Closes, lets running tasks go on until `deadline`, and then drops them too.
  void stop(std::chrono::steady_clock::time_point deadline);

  /// Whether any host has left behind a thread that still runs. The process must then end without running
  /// static destructors.
  static bool has_stray_threads();

 private:
  struct Shared;
  struct Worker;
  std::shared_ptr<Worker> start_worker(std::unique_ptr<Actor> instance,
                                       std::vector<std::shared_ptr<Task>> inherited);
  void watch();
  void check_time(std::shared_ptr<Worker>& worker);

  std::shared_ptr<Shared> shared_;
  std::vector<std::shared_ptr<Worker>> workers_;
  std::thread watchdog_;
};

}  // namespace starflow
