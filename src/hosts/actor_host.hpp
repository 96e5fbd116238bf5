#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "hosts/chore.hpp"
#include "hosts/host.hpp"

namespace starflow {

/// Runs an actor as `concurrency` instances behind a bounded mailbox. Each gets a thread when it is first
/// needed. A thread cannot be killed, so an instance that ignores its time-out is left behind and replaced.
class ActorHost final : public Runtime {
 public:
  /// Makes the instances, so it throws what the actor's `create` throws. With a null `gate`, nothing makes it
  /// wait.
  ActorHost(const ActorDefinition& actor, std::size_t capacity, Done done, std::shared_ptr<Gate> gate = {});
  ~ActorHost() override;
  ActorHost(const ActorHost&) = delete;
  ActorHost& operator=(const ActorHost&) = delete;

  bool tell(std::shared_ptr<Task> task) override;
  void close() override;
  void stop(std::chrono::steady_clock::time_point deadline) override;

  /// Whether any host has left behind a thread that still runs. The process must then end without running
  /// static destructors.
  static bool has_stray_threads();

 private:
  struct Shared;
  struct Worker;
  std::shared_ptr<Worker> start_worker(std::unique_ptr<Actor> instance,
                                       std::vector<std::shared_ptr<Task>> inherited);
  Chore::Pause watch();
  void check_time(std::size_t place);

  std::shared_ptr<Shared> shared_;
  /// Guards these two.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Actor>> unused_;
  std::vector<std::shared_ptr<Worker>> workers_;
  std::atomic<std::size_t> started_ = 0;
  Chore watchdog_{[this] { return watch(); }};
};

}  // namespace starflow
