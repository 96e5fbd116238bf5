#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "gates/gate.hpp"
#include "ports/local_actor.hpp"
#include "ports/task.hpp"

namespace starflow {

/// Runs one actor on the tasks that it is told, within the actor's concurrency, rate, time-out, quotas and
/// pauses.
class Runtime {
 public:
  /// Called once for each task that was admitted or refused, on any thread. May block. A
  /// task that met an outage of the store is given back as it came.
  using Done = std::function<void(std::shared_ptr<Task>)>;

  virtual ~Runtime() = default;
  /// Waits for room in the mailbox. False once stopped.
  virtual bool tell(std::shared_ptr<Task> task) = 0;
  /// Starts no further task. Those that wait are dropped, with no call to `done`.
  virtual void close() = 0;
  /// Closes, lets running tasks go on until `deadline`, and then drops them too.
  virtual void stop(std::chrono::steady_clock::time_point deadline) = 0;
};

struct Surroundings {
  std::shared_ptr<Gate> gate;
  /// Null where there is none.
  Store* store;
  const Clock& clock;
};

/// Makes the actor's instances, so it throws what is wrong with its options or its key.
std::unique_ptr<Runtime> host_for(const LocalActor& actor, const Surroundings& around, std::size_t capacity,
                                  Runtime::Done done);

}  // namespace starflow
