#include "hosts/chore.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

namespace starflow {

using ChoreClock = std::chrono::steady_clock;
using ChoreTimers = std::multimap<ChoreClock::time_point, std::shared_ptr<Chore::State>>;

struct Chore::State {
  std::function<Pause()> work;
  /// A run is still to begin.
  std::atomic<bool> is_due = false;
  // Under the crew's lock.
  /// A thread has it.
  bool runs = false;
  bool is_stopped = false;
  std::optional<ChoreTimers::iterator> timer;
  /// The thread that it prefers, since each thread has a heap of its own. It may have ended.
  const void* home = nullptr;
};

namespace {

// Enough for the stages of a few busy actors to overlap.
constexpr std::size_t kUsualThreads = 6;
constexpr std::chrono::milliseconds kHeldUpAfter{100};
constexpr std::chrono::seconds kSpareThreadStays{5};

class Crew {
  using Shared = std::shared_ptr<Chore::State>;
  using Lock = std::unique_lock<std::mutex>;

  /// A thread, and the chore that it is to run next.
  struct Hand {
    std::condition_variable called;
    Shared chore;
  };

 public:
  /// Never destroyed, so that its threads need not be waited for at the exit.
  static Crew& of_process() {
    static Crew& crew = *new Crew;  // NOLINT(cppcoreguidelines-owning-memory)
    return crew;
  }

  void wake(const Shared& chore) {
    const Lock lock(mutex_);
    make_due(chore);
  }

  void stop(const Shared& chore) {
    Lock lock(mutex_);
    chore->is_stopped = true;
    cancel_timer(*chore);
    std::erase(line_, chore);
    run_ended_.wait(lock, [&] { return !chore->runs; });
  }

 private:
  Crew() {
    std::thread([this] { oversee(); }).detach();
  }

  void cancel_timer(Chore::State& chore) {
    if (const auto timer = std::exchange(chore.timer, std::nullopt)) timers_.erase(*timer);
  }

  void make_due(const Shared& chore) {
    if (chore->is_stopped || chore->is_due.exchange(true) || chore->runs) return;
    cancel_timer(*chore);
    auto hand = std::ranges::find(idle_, chore->home);
    if (hand == idle_.end() && threads_ < kUsualThreads && add_thread(chore)) return;
    if (idle_.empty()) return join_line(chore);
    if (hand == idle_.end()) hand = idle_.begin();
    give(**hand, chore);
    (*hand)->called.notify_one();
    idle_.erase(hand);
  }

  void join_line(const Shared& chore) {
    if (line_.empty()) last_progress_ = ChoreClock::now(), overseer_.notify_one();
    line_.push_back(chore);
  }

  static void give(Hand& hand, const Shared& chore) {
    hand.chore = chore;
    chore->runs = true;
    chore->home = &hand;
  }

  bool add_thread(const Shared& chore) {
    const auto hand = std::make_shared<Hand>();
    try {
      std::thread([this, hand] { serve(*hand); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++threads_;
    give(*hand, chore);
    return true;
  }

  void serve(Hand& hand) {
    Lock lock(mutex_);
    while (hand.chore) {
      run(std::exchange(hand.chore, nullptr), lock);
      if (line_.empty()) {
        idle_.push_back(&hand);
        hand.called.wait_for(lock, kSpareThreadStays, [&] { return hand.chore != nullptr; });
      } else {
        give(hand, line_.front());
        leave_line();
      }
    }
    std::erase(idle_, &hand);
    --threads_;
  }

  void leave_line() {
    line_.pop_front();
    last_progress_ = ChoreClock::now();
  }

  void run(const Shared& chore, Lock& lock) {
    Chore::Pause pause{};
    // It keeps its thread for as long as no other wants one.
    do {
      chore->is_due = false;
      if (chore->is_stopped) break;
      lock.unlock();
      pause = chore->work();
      lock.lock();
      if (pause <= Chore::Pause::zero()) chore->is_due = true;
    } while (chore->is_due && line_.empty());
    chore->runs = false;
    if (chore->is_stopped) {
      run_ended_.notify_all();
    } else if (chore->is_due) {
      line_.push_back(chore);
    } else if (pause != Chore::kUntilWoken) {
      const auto timer = timers_.emplace(ChoreClock::now() + pause, chore);
      chore->timer = timer;
      if (timer == timers_.begin()) overseer_.notify_one();
    }
  }

  [[noreturn]] void oversee() {
    for (Lock lock(mutex_);;) {
      const auto now = ChoreClock::now();
      while (!timers_.empty() && timers_.begin()->first <= now) {
        const Shared chore = timers_.begin()->second;
        cancel_timer(*chore);
        make_due(chore);
      }
      if (!line_.empty() && now >= last_progress_ + kHeldUpAfter) {
        last_progress_ = now;
        if (add_thread(line_.front())) leave_line();
      }
      auto next = timers_.empty() ? now + std::chrono::hours(1) : timers_.begin()->first;
      if (!line_.empty()) next = std::min(next, last_progress_ + kHeldUpAfter);
      overseer_.wait_until(lock, next);
    }
  }

  std::mutex mutex_;
  std::deque<Shared> line_;
  ChoreTimers timers_;
  std::vector<Hand*> idle_;
  std::size_t threads_ = 0;
  ChoreClock::time_point last_progress_;
  std::condition_variable overseer_;
  std::condition_variable run_ended_;
};

}  // namespace

Chore::Chore(std::function<Pause()> work) : state_(std::make_shared<State>()) {
  state_->work = std::move(work);
}

void Chore::wake() {
  if (!state_->is_due) Crew::of_process().wake(state_);
}

void Chore::stop() { Crew::of_process().stop(state_); }

}  // namespace starflow
