// Work that comes now and then, done by a few threads that the whole process shares. So an actor that waits
// holds none.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace starflow {

/// It never runs beside itself. It may block: if all the threads are held up, another is started.
class Chore {
 public:
  using Pause = std::chrono::steady_clock::duration;
  static constexpr Pause kUntilWoken = Pause::max();

  /// `work` must not throw. It says how soon it wants to run again, and first runs when it is woken.
  explicit Chore(std::function<Pause()> work);
  ~Chore() { stop(); }
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;

  /// A run begins after this call. From any thread, and cheap if one is due already.
  void wake();
  /// Waits for a run that is under way. No other follows.
  void stop();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace starflow
