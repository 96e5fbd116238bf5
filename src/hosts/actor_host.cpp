#include "hosts/actor_host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "hosts/mailbox.hpp"
#include "hosts/signal.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

using Steady = std::chrono::steady_clock;
using namespace std::chrono_literals;

// How long an instance has to notice stop_requested() before it is left behind.
constexpr auto kTimeToYield = 1s;
constexpr int kMostStrays = 64;
// A lone instance takes several tasks at a time, so that it seldom meets the sender at the mailbox's lock.
constexpr std::size_t kLoneBatch = 256;
// And if it has caught up with the sender, it lets this long pass between two visits.
constexpr auto kTimeToGather = 20us;

std::atomic<int> strays_in_process = 0;

Steady::duration steady_span(double seconds) {
  return std::chrono::duration_cast<Steady::duration>(std::chrono::duration<double>(std::min(seconds, 1e9)));
}

}  // namespace

// Outlives the host, for the sake of threads that were left behind.
struct ActorHost::Shared {
  Shared(ActorDefinition definition, std::size_t capacity, Done on_done, std::shared_ptr<Gate> own_gate)
      : actor(std::move(definition)),
        mailbox(capacity),
        done(std::move(on_done)),
        gate(std::move(own_gate)) {}

  // `question` is the gate's `check` or `pay`. If false, the task is to be given back.
  bool lets_pass(Task& task, std::optional<Hold> (Gate::*question)()) const {
    if (!task.admit()) return false;
    try {
      const auto hold = gate ? (*gate.*question)() : std::nullopt;
      if (hold) task.hold(*hold);
      return !hold;
    } catch (const Unavailable&) {
      return false;
    }
  }

  void give_back(std::shared_ptr<Task> task) {
    --tasks;
    done(std::move(task));
  }

  // False if the host closed meanwhile.
  bool wait_for_rate() {
    std::unique_lock lock(rate_mutex);
    const auto turn = std::max(next_turn, Steady::now());
    next_turn = turn + steady_span(1 / actor.rate);
    lock.unlock();
    return !closed.wait_for(turn - Steady::now());
  }

  std::optional<Failure> invoke(std::unique_ptr<Actor>& instance, Task& task,
                                std::optional<RetryAfter>& pause) const {
    if (strays >= kMostStrays) return Failure::retryable("too many of its earlier steps are still stuck");
    try {
      if (!instance) instance = actor.create(actor.options);
      instance->receive(task.context());
      return std::nullopt;
    } catch (const Failure& failure) {
      return failure;
    } catch (const RetryAfter& asked) {
      return Failure::retryable(pause.emplace(asked).what());
    } catch (const std::exception& error) {
      return Failure::retryable(error.what());
    } catch (...) {
      return Failure::retryable("it threw something that is not a std::exception");
    }
  }

  Failure time_out() const {
    return Failure::retryable(fmt::format("timed out after {} s", actor.timeout.count()));
  }

  const ActorDefinition actor;
  Mailbox<std::shared_ptr<Task>> mailbox;
  const Done done;
  const std::shared_ptr<Gate> gate;
  Signal closed;
  /// Those that it has been told, and has not given back.
  std::atomic<std::size_t> tasks = 0;
  std::atomic<int> strays = 0;
  std::mutex rate_mutex;
  Steady::time_point next_turn;
};

struct ActorHost::Worker {
  enum class State { in_time, timed_out, dropped, left_behind };

  void run(Shared& host, std::unique_ptr<Actor> instance) {
    while (auto task = next(host)) {
      const bool limited = host.actor.rate > 0;
      const bool may_wait = !limited || host.lets_pass(*task, &Gate::check);
      if (limited && may_wait && !host.wait_for_rate()) break;
      if (!may_wait || !host.lets_pass(*task, &Gate::pay)) {
        host.give_back(std::move(task));
        continue;
      }
      begin(task);
      std::optional<RetryAfter> pause;
      auto failure = host.invoke(instance, *task, pause);
      const State ending = end();
      if (ending == State::left_behind) {
        instance.reset();
        --host.strays;
        --strays_in_process;
        return;
      }
      if (ending == State::dropped) break;
      if (host.gate && !failure) host.gate->note_success();
      if (host.gate && pause && ending == State::in_time) {
        task->hold(host.gate->pause(pause->what(), pause->wait().count()));
      } else {
        task->finish(ending == State::timed_out ? host.time_out() : std::move(failure));
      }
      host.give_back(std::move(task));
    }
    instance.reset();
    exited.raise();
  }

  std::shared_ptr<Task> next(Shared& host) {
    if (batch.empty()) {
      const std::size_t most = host.actor.concurrency == 1 ? kLoneBatch : 1;
      while (Steady::now() < next_visit) std::this_thread::yield();
      batch = host.mailbox.take(most);
      if (batch.size() < most) next_visit = Steady::now() + kTimeToGather;
      std::ranges::reverse(batch);
    }
    if (batch.empty() || host.closed.raised()) return nullptr;
    auto task = std::move(batch.back());
    batch.pop_back();
    return task;
  }

  void begin(const std::shared_ptr<Task>& task) {
    const std::lock_guard lock(mutex);
    running = &task;
    first_seen.reset();
    state = State::in_time;
  }

  State end() {
    const std::lock_guard lock(mutex);
    running = nullptr;
    return state;
  }

  // With the lock held, while a task runs.
  void leave_behind(Shared& host) {
    state = State::left_behind;
    ++host.strays;
    ++strays_in_process;
    thread.detach();
  }

  std::thread thread;
  Signal exited;
  // In reverse order. The worker's own, except while a task runs.
  std::vector<std::shared_ptr<Task>> batch;
  Steady::time_point next_visit;
  std::mutex mutex;
  const std::shared_ptr<Task>* running = nullptr;
  // The watchdog keeps the time, which spares each task a reading of the clock.
  std::optional<Steady::time_point> first_seen;
  State state = State::in_time;
};

ActorHost::ActorHost(const ActorDefinition& actor, std::size_t capacity, Done done,
                     std::shared_ptr<Gate> gate)
    : shared_(std::make_shared<Shared>(actor, capacity, std::move(done), std::move(gate))) {
  unused_.resize(actor.concurrency);
  for (auto& instance : unused_) instance = actor.create(actor.options);
}

ActorHost::~ActorHost() { stop(Steady::now()); }

bool ActorHost::tell(std::shared_ptr<Task> task) {
  const std::size_t tasks = ++shared_->tasks;
  if (tasks == 1) watchdog_.wake();
  if (started_ < std::min<std::size_t>(tasks, shared_->actor.concurrency)) {
    const std::lock_guard lock(mutex_);
    if (!unused_.empty()) {
      workers_.push_back(start_worker(std::move(unused_.back()), {}));
      unused_.pop_back();
      ++started_;
    }
  }
  return shared_->mailbox.push(std::move(task));
}

bool ActorHost::has_stray_threads() { return strays_in_process > 0; }

std::shared_ptr<ActorHost::Worker> ActorHost::start_worker(std::unique_ptr<Actor> instance,
                                                           std::vector<std::shared_ptr<Task>> inherited) {
  auto worker = std::make_shared<Worker>();
  worker->batch = std::move(inherited);
  worker->thread = std::thread([worker, host = shared_, instance = std::move(instance)]() mutable {
    worker->run(*host, std::move(instance));
  });
  return worker;
}

Chore::Pause ActorHost::watch() {
  for (std::size_t place = 0; place < started_; ++place) check_time(place);
  if (shared_->tasks == 0) return Chore::kUntilWoken;
  return std::clamp<Steady::duration>(steady_span(shared_->actor.timeout.count() / 20), 5ms, 500ms);
}

void ActorHost::check_time(std::size_t place) {
  std::unique_lock all_lock(mutex_);
  std::shared_ptr<Worker>& worker = workers_[place];
  const std::shared_ptr<Worker> watched = worker;
  std::unique_lock lock(watched->mutex);
  if (watched->running == nullptr) return;
  const auto now = Steady::now();
  if (!watched->first_seen) watched->first_seen = now;
  const auto overdue = now - *watched->first_seen - steady_span(shared_->actor.timeout.count());
  if (overdue < 0s) return;

  std::shared_ptr<Task> task = *watched->running;
  if (watched->state == Worker::State::in_time) {
    watched->state = Worker::State::timed_out;
    task->request_stop();
    return;
  }
  if (overdue < kTimeToYield) return;
  watched->leave_behind(*shared_);
  worker = start_worker(nullptr, std::move(watched->batch));
  lock.unlock();
  all_lock.unlock();
  log::warning(fmt::format("actor {} ignores its time-out; its thread is left behind", shared_->actor.name));
  task->finish(shared_->time_out());
  shared_->give_back(std::move(task));
}

void ActorHost::close() {
  shared_->closed.raise();
  shared_->mailbox.close();
}

void ActorHost::stop(Steady::time_point deadline) {
  close();
  watchdog_.stop();
  std::unique_lock all_lock(mutex_);
  unused_.clear();
  const auto workers = std::exchange(workers_, {});
  all_lock.unlock();
  for (const auto& worker : workers) worker->exited.wait_for(deadline - Steady::now());
  const auto last_call = Steady::now() + kTimeToYield;
  const auto drop = [](Worker& worker) {
    worker.state = Worker::State::dropped;
    (*worker.running)->request_stop();
  };
  for (const auto& worker : workers) {
    const std::lock_guard lock(worker->mutex);
    if (worker->running != nullptr) drop(*worker);
  }
  for (const auto& worker : workers) {
    // A worker that is between two calls may be about to begin one.
    while (!worker->exited.wait_for(std::max<Steady::duration>(last_call - Steady::now(), 10ms))) {
      const std::lock_guard lock(worker->mutex);
      if (worker->running == nullptr) continue;
      drop(*worker);
      (*worker->running)->finish(Failure::retryable("the server stopped"));
      worker->leave_behind(*shared_);
      break;
    }
    if (worker->thread.joinable()) worker->thread.join();
  }
}

}  // namespace starflow
