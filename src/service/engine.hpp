#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "hosts/signal.hpp"
#include "pipeline/steps/stage.hpp"
#include "service/activity.hpp"
#include "service/stalls.hpp"

namespace starflow {

class StepRunner;

/// Between two rounds of expiry.
Millis expiry_pause(const Settings& settings);

/// The threads that drive the stages.
class Engine {
 public:
  enum class Role {
    /// Local actors and their timers.
    assist,
    /// Also targets for actors that are not local.
    run,
    /// Also the public queues, schedules and expiry.
    serve,
  };

  /// Makes the actors' instances and declares the queues, so it throws what is wrong with either.
  /// `activity` is the monitor of `env`.
  Engine(const Env& env, Activity& activity, Role role);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  void start();
  /// Stops intake, and gives the steps that are running `grace` to end. The others stay on their queues.
  void stop(Millis grace);
  /// Whether no step is here, or on a queue that this process serves.
  bool idle() const;
  Stalls& stalls() { return stalls_; }

 private:
  void consume(const std::string& queue);
  void keep_time(Table table);
  void follow();
  void keep_gates();
  /// When to look again at the latest; nothing if no step waits.
  std::optional<Millis> admit_waiting();
  void tend();
  void sweep();
  void operate();
  void look_out();
  /// Leaves nine tenths of the time, and at least `pause`, to other work.
  void repeat(std::string_view what, Millis pause, const std::function<void()>& work);
  bool attempt(std::string_view what, const std::function<void()>& work);

  const Env& env_;
  Activity& activity_;
  Role role_;
  Stalls stalls_{env_.settings.stall_after};
  Runner runner_;
  std::vector<std::unique_ptr<StepRunner>> runners_;
  std::vector<QueueSpec> intake_;
  Signal stopping_;
  std::vector<std::thread> threads_;
};

}  // namespace starflow
