#include "service/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gates/reply_shelf.hpp"
#include "items/discretion.hpp"
#include "model/error.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/intake.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/operations/operations.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/follow.hpp"
#include "pipeline/timers/waiting.hpp"
#include "pipeline/traces/control.hpp"
#include "pipeline/traces/expiry.hpp"
#include "ports/log.hpp"
#include "service/lookout.hpp"
#include "service/outages.hpp"
#include "service/step_runner.hpp"
#include "service/timekeeper.hpp"

namespace starflow {
namespace {

constexpr Millis kTendEvery = 3000;
// Also the age at which an open step on an empty queue is taken to have lost its ticket.
constexpr Millis kSweepEvery = 5000;
constexpr Millis kGateRest = 40;
constexpr Millis kExpireRepliesEvery = 600'000;

Millis millis_taken(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

Millis expiry_pause(const Settings& settings) {
  Millis pause = 3'600'000;
  for (const Millis keep : {settings.keep_traces, settings.keep_events, settings.keep_history}) {
    if (keep > 0) pause = std::min(pause, std::max<Millis>(keep / 10, 200));
  }
  return pause;
}

Engine::Engine(const Env& env, Activity& activity, Role role) : env_(env), activity_(activity), role_(role) {
  for (const auto& actor : env.actors.all()) {
    if (!may_run_here(env.settings, &actor)) continue;
    try {
      runners_.push_back(std::make_unique<StepRunner>(env, &actor, runner_, stalls_));
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      throw UsageError(fmt::format("actor {} cannot start: {}", actor.name, error.what()));
    }
  }
  if (role != Role::assist && may_run_here(env.settings, nullptr))
    runners_.push_back(std::make_unique<StepRunner>(env, nullptr, runner_, stalls_));
  if (!env.bus.shared()) return;
  own_events_since(env);
  // Even `run` declares them, so that what producers send waits for a server.
  intake_ = intake_queues(env.actors);
  for (const auto& queue : intake_) env.bus.declare(queue);
}

Engine::~Engine() { stop(0); }

void Engine::start() {
  for (const auto& runner : runners_) runner->start();
  threads_.emplace_back([this] { keep_time(Table::steps); });
  threads_.emplace_back([this] {
    repeat("watching for cancellations", 250, [&] {
      runner_.traces.refresh(env_);
      // So that a message to an idle server need not wait for this.
      if (role_ == Role::serve && env_.last_look != nullptr)
        had_retractions_at_last_look(env_, LastLook::kHolds / 3);
    });
  });
  threads_.emplace_back([this] { follow(); });
  threads_.emplace_back([this] { keep_gates(); });
  threads_.emplace_back([this] { sweep(); });
  threads_.emplace_back([this] { tend(); });
  threads_.emplace_back([this] { operate(); });
  if (role_ != Role::serve) return;
  for (const auto& queue : intake_) threads_.emplace_back([this, &queue] { consume(queue.name); });
  threads_.emplace_back([this] { keep_time(Table::schedules); });
  threads_.emplace_back([this] {
    repeat("expiry", expiry_pause(env_.settings), [&] {
      if (!env_.bus.leads("expiry")) return;
      expire(env_, [&] { return stopping_.raised(); });
      env_.store.tidy();
    });
  });
  threads_.emplace_back([this] { look_out(); });
}

void Engine::stop(Millis grace) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(grace);
  stopping_.raise();
  activity_.delays.set(0);
  activity_.followers.set(0);
  activity_.gates.set(0);
  for (const auto& runner : runners_) runner->close();
  env_.bus.stop_receiving();
  for (auto& thread : std::exchange(threads_, {})) thread.join();
  for (const auto& runner : runners_) runner->stop(deadline);
}

bool Engine::idle() const {
  return std::ranges::all_of(runners_, [](const auto& runner) { return runner->idle(); });
}

void Engine::consume(const std::string& queue) {
  std::mutex receiving;
  const auto serve = [&] {
    while (!stopping_.raised()) {
      std::unique_lock lock(receiving);
      auto deliveries = env_.bus.receive(queue, kIntakeBatch, std::chrono::seconds(5));
      lock.unlock();
      if (deliveries.empty()) continue;
      const StageTimer timer(env_, stage::kIngest);
      IntakeBatch batch(env_, queue, std::move(deliveries));
      while (!attempt(queue, [&] { batch.process(); }) && !stopping_.wait_for(std::chrono::seconds(5))) {
      }
    }
  };
  // Patches keep their order, so only inserts are taken side by side.
  std::vector<std::jthread> others(queue == intake_.front().name ? kIngestThreads - 1 : 0);
  for (auto& thread : others) thread = std::jthread(serve);
  serve();
}

void Engine::keep_time(Table table) {
  Timekeeper keeper(env_, table);
  // Retries may be due within milliseconds. Schedules are a second apart or more, and looking is enough.
  const bool woken = table == Table::steps;
  while (!stopping_.raised()) {
    Millis next = env_.clock.now() + 5000;
    attempt(woken ? "timers" : "schedules", [&] { next = keeper.tick(); });
    const Millis span = std::clamp<Millis>(next - env_.clock.now(), 0, 5000);
    if (woken) {
      activity_.delays.sleep(env_.clock, span);
    } else {
      stopping_.wait_for(std::chrono::milliseconds(span));
    }
  }
}

void Engine::follow() {
  for (std::int64_t looks = 0; !stopping_.raised();) {
    Followed followed;
    const Millis taken = millis_taken([&] {
      attempt("following shared steps", [&] {
        if (env_.bus.leads(kTimersRole))
          followed = follow_steps(env_, role_ == Role::assist ? Actors::perhaps_unknown : Actors::all_known,
                                  [&] { return stopping_.raised(); });
      });
    });
    // A look costs as much as the work that it walks, so one that changes nothing is followed by a long rest.
    const Millis rest =
        followed.changed ? taken : std::min<Millis>(9 * taken, followed.waiting ? 30'000 : 3000);
    if (stopping_.wait_for(std::chrono::milliseconds(rest + 2))) return;
    looks = followed.changed ? 1 : looks + 1;
    // The alarm may have come before the commit of the step that set it.
    if (activity_.followers.sleep(env_.clock, backoff(2, looks, followed.waiting ? 250 : 1000))) looks = 0;
  }
}

void Engine::keep_gates() {
  Millis expiry_due = 0;
  for (std::int64_t looks = 0; !stopping_.raised();) {
    std::optional<Millis> next;
    attempt("admitting steps that wait", [&] {
      next = admit_waiting();
      if (env_.clock.now() < expiry_due) return;
      expire_replies(env_.store, env_.clock.now(), [&] { return stopping_.raised(); });
      expiry_due = env_.clock.now() + kExpireRepliesEvery;
    });
    if (stopping_.wait_for(std::chrono::milliseconds(kGateRest))) return;
    // The alarm may have come before the commit of the step that set it.
    const Millis longest = backoff(kGateRest, ++looks, kSweepEvery);
    if (activity_.gates.sleep(env_.clock,
                              std::clamp<Millis>(next.value_or(INT64_MAX) - env_.clock.now(), 0, longest)))
      looks = 0;
  }
}

std::optional<Millis> Engine::admit_waiting() {
  const std::vector<std::string> actors = actors_waited_for(env_.store);
  std::optional<Millis> next;
  std::vector<Stall> held;
  for (const auto& runner : runners_) {
    if (runner->actor() == nullptr || std::ranges::count(actors, runner->actor()->name) == 0) continue;
    const auto hold = runner->admit_waiting();
    next = std::min(next.value_or(INT64_MAX), hold ? hold->until : env_.clock.now() + kGateRest);
    if (hold) {
      held.push_back({step_queue(runner->actor()->name), stall::kGate,
                      fmt::format("steps wait until {}: {}", format_time(hold->until + 999), hold->message)});
    }
  }
  // A command says so in its summary.
  if (role_ == Role::serve) stalls_.replace(&runners_, held);
  return next;
}

// It goes on only through pages on which traces have ended, so that many that wait cost an idle server
// little.
void Engine::tend() {
  std::map<std::string_view, std::string> cursors{{kSteeredTraces, ""}, {kRunningTraces, ""}};
  repeat("tending traces", kTendEvery, [&] {
    for (auto& [list, cursor] : cursors) {
      while (env_.bus.leads(kTimersRole) && !stopping_.raised() && tend_traces(env_, list, cursor) > 0 &&
             !cursor.empty()) {
      }
    }
  });
}

void Engine::sweep() {
  // The first sweep takes up at once what a process that died has left.
  Millis age = 0;
  repeat("the sweep", kSweepEvery, [&] {
    const Millis until = env_.clock.now() - age;
    if (role_ != Role::assist) redo_intents(env_, until);
    finish_deletes(env_, until);
    for (const auto& runner : runners_) runner->sweep(until);
    age = kSweepEvery;
  });
}

void Engine::operate() {
  Millis looked = 0;
  repeat("finishing operations", role_ == Role::serve ? 500 : 100, [&] {
    if (!env_.bus.leads(kTimersRole)) return;
    attend_to_waiting_operations(env_);
    // A command has finished those that it found when it began. So does a server, at its first look.
    const Millis now = env_.clock.now();
    if (role_ != Role::serve || std::abs(now - looked) < kSweepEvery) return;
    finish_operations(env_, looked == 0 ? now : now - 2 * kSweepEvery);
    looked = now;
  });
}

void Engine::look_out() {
  Lookout lookout(env_);
  repeat("looking for stalls", std::min(env_.settings.stall_after / 6, kSweepEvery), [&] {
    stalls_.replace(&env_.bus, troubled_queues(env_.bus));
    try {
      stalls_.replace(&lookout, lookout.look());
    } catch (const Unavailable&) {
      // Whatever the outage holds up reports it.
      stalls_.replace(&lookout, {});
    }
  });
}

void Engine::repeat(std::string_view what, Millis pause, const std::function<void()>& work) {
  for (Millis rest = 0; !stopping_.wait_for(std::chrono::milliseconds(rest));) {
    // The time of the last try alone, since an outage is no work.
    Millis taken = 0;
    attempt(what, [&] { taken = millis_taken(work); });
    rest = std::clamp(9 * taken, pause, std::max<Millis>(pause, 30'000));
  }
}

bool Engine::attempt(std::string_view what, const std::function<void()>& work) {
  thread_local char this_thread = 0;
  try {
    const bool done = wait_out_outages(what, stopping_, work, &stalls_);
    stalls_.clear(&this_thread, what);
    return done;
  } catch (const std::exception& error) {
    log::error(fmt::format("{}: {}", what, error.what()));
    stalls_.note(&this_thread, {std::string(what), stall::kError, error.what()});
    return false;
  }
}

}  // namespace starflow
