#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "hosts/chore.hpp"
#include "hosts/host.hpp"
#include "hosts/mailbox.hpp"
#include "hosts/signal.hpp"
#include "pipeline/steps/stage.hpp"
#include "service/stalls.hpp"
#include "service/step_window.hpp"

namespace starflow {

/// The chores of one queue of steps: one feeds the actor's mailbox, one commits what comes out.
class StepRunner {
 public:
  /// With a null `actor` it serves the hand-off queue.
  StepRunner(const Env& env, const LocalActor* actor, Runner& runner, Stalls& stalls);
  ~StepRunner();
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;

  void start();
  /// Takes and starts no further step.
  void close();
  /// Commits what ends before `deadline`. The rest stays on the queue.
  void stop(std::chrono::steady_clock::time_point deadline);
  bool idle() const;
  /// For a local actor: queues as many of the steps that wait at its gate as may pass now. Gives the hold if
  /// none may.
  std::optional<Hold> admit_waiting();
  const LocalActor* actor() const { return actor_; }
  /// For the one thread that sweeps.
  void sweep(Millis until);

 private:
  bool patiently(const Signal& give_up, const std::function<void()>& work);
  Chore::Pause feed();
  /// How many tickets to ask for. Zero if it must wait for a commit.
  std::size_t room_for_tickets();
  void begin_in_parts(std::vector<Delivery> tickets);
  void begin(std::vector<Delivery> tickets);
  void run(const Jobs& jobs);
  void collect(std::shared_ptr<Job> job);
  void commit_results();
  void commit(const Jobs& jobs);
  void note_stuck(const std::string& step_id, const std::string& cause);
  void review_stuck();
  void release(const Jobs& jobs);

  const Env& env_;
  const LocalActor* actor_;
  Stalls& stalls_;
  StepStage stage_;
  Mailbox<std::shared_ptr<Job>> results_;
  std::shared_ptr<Gate> gate_;
  std::unique_ptr<Runtime> host_;
  Signal closed_;
  Signal given_up_;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  StepWindow window_;
  std::size_t in_flight_ = 0;
  std::size_t bytes_in_flight_ = 0;
  bool beginning_ = false;
  std::chrono::steady_clock::time_point last_busy_;
  std::atomic<bool> has_committed_ = false;
  int sweeps_skipped_ = 0;
  /// Some whose end could not be recorded.
  std::set<std::string> stuck_steps_;

  /// The feeder's own: how many tickets it last asked for.
  std::size_t asked_ = 0;

  Chore feeder_{[this] { return feed(); }};
  Chore committer_{[this] { return commit_results(), Chore::kUntilWoken; }};
  bool is_started_ = false;
};

}  // namespace starflow
