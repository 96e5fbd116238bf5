#include "service/step_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/timers/waiting.hpp"
#include "ports/log.hpp"
#include "service/metrics.hpp"
#include "service/outages.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostStuckSteps = 100;
constexpr std::size_t kUsualPrefetch = 256;
constexpr std::int64_t kMostAdmitted = 256;
constexpr int kMostSweepsSkipped = 4;
// For what the bus does not announce, such as the end of the process that had the queue.
constexpr std::chrono::milliseconds kLookForTicketsEvery{250};
// Tickets that are kept mostly wait for a step to end.
constexpr std::chrono::milliseconds kRetryKeptAfter{20};
// Parsed, a document takes about three times its text.
constexpr std::size_t kInputBytes = std::size_t{8} << 20U;
constexpr std::size_t kResultBytes = std::size_t{4} << 20U;
// What a job costs in memory beside its documents, in the same measure.
constexpr std::size_t kJobBytes = 768;

StepWindow window_for(const LocalActor* actor) {
  return actor == nullptr ? StepWindow(kUsualPrefetch / 2, 0) : StepWindow(actor->concurrency, actor->rate);
}

// A target that the broker will never take fails alone.
void hand_off_apart(const Env& env, const Jobs& jobs) {
  try {
    hand_off(env, jobs);
  } catch (const TooLarge& error) {
    if (jobs.size() == 1) return jobs.front()->end_as(Job::Ending::failed, Failure::permanent(error.what()));
    for (const auto& job : jobs) hand_off_apart(env, {job});
  }
}

}  // namespace

StepRunner::StepRunner(const Env& env, const LocalActor* actor, Runner& runner, Stalls& stalls)
    : env_(env),
      actor_(actor),
      stalls_(stalls),
      stage_(env, actor == nullptr ? std::string(kHandOffQueue) : step_queue(actor->name), runner),
      results_(kResultBytes),
      window_(window_for(actor)) {
  if (actor != nullptr) {
    gate_ = std::make_shared<Gate>(actor->name, actor->quotas, &env.store, env.clock);
    host_ = host_for(
        *actor, {gate_, &env.store, env.clock}, StepWindow::kWidest,
        [this](std::shared_ptr<Task> task) { collect(std::static_pointer_cast<Job>(std::move(task))); });
  }
  env.bus.declare({.name = stage_.queue(),
                   .prefetch = std::max(kUsualPrefetch, window_.size()),
                   .extra_prefetch = StepWindow::kWidest});
}

StepRunner::~StepRunner() { stop(std::chrono::steady_clock::now()); }

void StepRunner::start() {
  try {
    // Before anyone reads a pause or a quota that this start has ended.
    if (gate_) gate_->check();
  } catch (const Unavailable&) {
    // It looks again at its first step.
  }
  is_started_ = true;
  env_.bus.on_arrival(stage_.queue(), [this] { feeder_.wake(); });
  feeder_.wake();
}

void StepRunner::close() {
  closed_.raise();
  if (host_) host_->close();
  const std::lock_guard lock(mutex_);
  room_.notify_all();
}

void StepRunner::stop(std::chrono::steady_clock::time_point deadline) {
  close();
  // From here a commit gets one try, so that an outage cannot hold up the end.
  given_up_.raise();
  if (is_started_) env_.bus.on_arrival(stage_.queue(), {});
  feeder_.stop();
  if (host_) host_->stop(deadline);
  results_.close();
  committer_.stop();
  if (!std::exchange(is_started_, false)) return;
  commit_results();
  try {
    if (env_.store.ready()) stage_.end_leases();
  } catch (const Unavailable& error) {
    log::warning(fmt::format("the unfinished steps of {} will count as interrupted by a crash: {}",
                             stage_.queue(), error.what()));
  }
}

bool StepRunner::idle() const {
  const auto has_none_in_hand = [&] {
    const std::lock_guard lock(mutex_);
    return in_flight_ == 0 && !beginning_ && !stage_.keeps_tickets();
  };
  // The first look only spares the bus. The second sees what was taken from it meanwhile.
  return has_none_in_hand() && env_.bus.backlog(stage_.queue()) == 0 && has_none_in_hand();
}

std::optional<Hold> StepRunner::admit_waiting() {
  const GateRecord gate = gate_->state();
  const Millis now = env_.clock.now();
  if (auto hold = gate.hold(now)) return hold;
  const auto room = static_cast<std::size_t>(std::min(gate.room(now), kMostAdmitted));
  std::size_t ahead = env_.bus.backlog(stage_.queue());
  {
    const std::lock_guard lock(mutex_);
    ahead += in_flight_;
  }
  if (ahead < room) release_waiting(env_, actor_->name, room - ahead);
  return std::nullopt;
}

void StepRunner::note_stuck(const std::string& step_id, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (stuck_steps_.size() < kMostStuckSteps) stuck_steps_.insert(step_id);
  stalls_.note(this, {stage_.queue(), stall::kError, cause});
}

// Another process may have finished them, or their trace may have been cancelled.
void StepRunner::review_stuck() {
  std::unique_lock lock(mutex_);
  if (stuck_steps_.empty()) return;
  const std::vector ids(stuck_steps_.begin(), stuck_steps_.end());
  lock.unlock();
  const auto steps = load_steps(env_, ids);
  lock.lock();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!steps[i] || !steps[i]->is_open()) stuck_steps_.erase(ids[i]);
  }
  if (stuck_steps_.empty()) stalls_.clear(this, stage_.queue());
}

void StepRunner::sweep(Millis until) {
  review_stuck();
  // While it gets through its work, the old steps of an empty queue are mostly those that it has taken ahead.
  if (has_committed_.exchange(false) && ++sweeps_skipped_ <= kMostSweepsSkipped) return;
  sweeps_skipped_ = 0;
  sweep_queue(env_, stage_.queue(), until);
}

bool StepRunner::patiently(const Signal& give_up, const std::function<void()>& work) {
  return wait_out_outages(stage_.queue(), give_up, work, &stalls_);
}

Chore::Pause StepRunner::feed() {
  const std::size_t room = room_for_tickets();
  if (room == 0) return Chore::kUntilWoken;
  const bool retries = stage_.keeps_tickets();
  std::vector<Delivery> tickets =
      retries ? stage_.take_kept() : env_.bus.receive(stage_.queue(), asked_ = room, {});
  const bool has_any = !tickets.empty();
  begin_in_parts(std::move(tickets));

  const std::lock_guard lock(mutex_);
  beginning_ = false;
  if (stage_.keeps_tickets()) return kRetryKeptAfter;
  const auto now = std::chrono::steady_clock::now();
  if (has_any || in_flight_ > 0) last_busy_ = now;
  // The next work may be slow, and should then be shared with other servers.
  if (now - last_busy_ >= kLookForTicketsEvery) window_.reset();
  return has_any ? Chore::Pause::zero() : kLookForTicketsEvery;
}

std::size_t StepRunner::room_for_tickets() {
  std::unique_lock lock(mutex_);
  if (closed_.raised()) return 0;
  // Half the window at a time keeps batches large, and one half is read while the other is committed.
  if (2 * in_flight_ <= window_.size() && bytes_in_flight_ < kInputBytes)
    return beginning_ = true, window_.size() / 2;
  if (asked_ > kUsualPrefetch / 2 && window_.size() <= kUsualPrefetch) {
    // The actor has slowed. Until it is asked for less, the bus replaces each ticket that is settled.
    lock.unlock();
    env_.bus.receive(stage_.queue(), asked_ = 0, {});
  }
  return 0;
}

void StepRunner::begin_in_parts(std::vector<Delivery> tickets) {
  for (auto next = tickets.begin(); next != tickets.end();) {
    std::vector<Delivery> part;
    for (std::size_t bytes = 0; next != tickets.end() && bytes < kInputBytes; ++next) {
      bytes += Ticket::parse(next->message.body).bytes;
      part.push_back(std::move(*next));
    }
    {
      std::unique_lock lock(mutex_);
      room_.wait(lock, [&] { return closed_.raised() || bytes_in_flight_ < kInputBytes; });
    }
    begin(std::move(part));
  }
}

void StepRunner::begin(std::vector<Delivery> tickets) {
  try {
    const StageTimer timer(env_, stage::kBegin);
    if (!closed_.raised()) patiently(closed_, [&] { run(stage_.begin(tickets)); });
  } catch (const std::exception& error) {
    // A record that cannot be read must not hold up its neighbours.
    if (tickets.size() != 1) {
      for (auto& ticket : tickets) begin({std::move(ticket)});
      return;
    }
    const Delivery& ticket = tickets.front();
    const DeadLetter letter{
        .reason = std::string(dead::kFailed),
        .message = fmt::format("a step on {} cannot be begun: {}", stage_.queue(), error.what()),
        .source = {.key = stage_.queue(), .body = ticket.message.body}};
    log::error(letter.message);
    patiently(closed_, [&] {
      store_dead_letters(env_, {letter});
      env_.bus.ack(stage_.queue(), std::span(&ticket.tag, 1));
    });
  }
}

void StepRunner::run(const Jobs& jobs) {
  {
    const std::lock_guard lock(mutex_);
    in_flight_ += jobs.size();
    for (const auto& job : jobs) bytes_in_flight_ += job->step().input_bytes;
  }
  if (host_) {
    for (const auto& job : jobs) host_->tell(job);
  } else if (patiently(closed_, [&] { hand_off_apart(env_, jobs); })) {
    for (const auto& job : jobs) collect(job);
  }
}

void StepRunner::collect(std::shared_ptr<Job> job) {
  const std::size_t bytes = job->derived().bytes + job->step().input_bytes + kJobBytes;
  results_.push(std::move(job), bytes);
  committer_.wake();
}

void StepRunner::commit_results() {
  if (const Jobs jobs = results_.try_take(SIZE_MAX); !jobs.empty()) commit(jobs);
}

void StepRunner::commit(const Jobs& jobs) {
  try {
    const StageTimer timer(env_, stage::kCommit);
    patiently(given_up_, [&] {
      stage_.finish(jobs);
      release(jobs);
    });
  } catch (const std::exception& error) {
    if (jobs.size() > 1) {
      for (const auto& job : jobs) commit({job});
    } else if (jobs.front()->ending() == Job::Ending::ran) {
      jobs.front()->end_as(Job::Ending::failed, Failure::permanent(fmt::format(
                                                    "its outputs cannot be applied: {}", error.what())));
      commit(jobs);
    } else {
      log::error(fmt::format("the step {} stays open: {}", jobs.front()->step().id, error.what()),
                 jobs.front()->step().lineage.trace_id);
      note_stuck(jobs.front()->step().id, error.what());
      stage_.forget(jobs);
      release(jobs);
    }
  }
}

void StepRunner::release(const Jobs& jobs) {
  const std::lock_guard lock(mutex_);
  has_committed_ = true;
  in_flight_ -= jobs.size();
  double seconds = 0;
  for (const auto& job : jobs) {
    bytes_in_flight_ -= job->step().input_bytes;
    seconds += job->seconds();
  }
  if (actor_ != nullptr) window_.learn(jobs.size(), seconds);
  last_busy_ = std::chrono::steady_clock::now();
  feeder_.wake();
  room_.notify_all();
}

}  // namespace starflow
