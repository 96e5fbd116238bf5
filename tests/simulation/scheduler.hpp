// Threads that pass a baton: one runs at a time, and the dice say which.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "simulation/dice.hpp"

namespace starflow::sim {

class Scheduler {
 public:
  explicit Scheduler(Dice& dice) : dice_(dice), switch_one_in_(dice.pick<std::size_t>({2, 4, 8})) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// All work must have ended.
  ~Scheduler();

  /// Adds work, which must not throw. It first runs at some `resume_one`.
  void start(std::function<void()> work);
  /// Runs some piece of work until it gives way or ends.
  void resume_one();
  std::size_t running() const { return busy_.size(); }

  /// From within work: a point at which other work may come between.
  void interleave();

 private:
  struct Strand {
    std::function<void()> work;
    /// Its share of the turns. A small one stalls it while others go far, which is what rare races need.
    std::size_t pace = 1;
    std::condition_variable turn;
    std::thread thread;
  };

  void serve(Strand& strand);
  void hand_back(Strand& strand, std::unique_lock<std::mutex>& lock);

  Dice& dice_;
  std::size_t switch_one_in_;
  std::vector<std::unique_ptr<Strand>> strands_;
  std::vector<Strand*> busy_;
  std::vector<Strand*> idle_;

  std::mutex mutex_;
  std::condition_variable handed_back_;
  /// Null while the scheduler's owner has the baton.
  Strand* holder_ = nullptr;
  bool closing_ = false;
};

}  // namespace starflow::sim
