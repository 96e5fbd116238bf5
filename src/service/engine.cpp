#include "service/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "pipeline/expiry.hpp"
#include "pipeline/intake.hpp"
#include "ports/log.hpp"
#include "service/patience.hpp"
#include "service/step_runner.hpp"
#include "service/timekeeper.hpp"

namespace starflow {
namespace {

Millis expiry_pause(const Settings& settings) {
  Millis pause = 3'600'000;
  for (const Millis keep : {settings.keep_traces, settings.keep_events}) {
    if (keep > 0) pause = std::min(pause, std::max<Millis>(keep / 10, 200));
  }
  return pause;
}

}  // namespace

Engine::Engine(const Env& env, Activity& activity, Role role) : env_(env), activity_(activity), role_(role) {
  for (const auto& actor : env.actors.all()) {
    try {
      runners_.push_back(std::make_unique<StepRunner>(env, &actor, gates_));
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      throw UsageError(fmt::format("actor {} cannot start: {}", actor.name, error.what()));
    }
  }
  if (role != Role::assist) runners_.push_back(std::make_unique<StepRunner>(env, nullptr, gates_));
  if (!env.bus.shared()) return;
  // Even `run` declares them, so that what producers send waits for a server.
  intake_ = intake_queues(env.actors);
  for (const auto& queue : intake_) env.bus.declare(queue);
}

Engine::~Engine() { stop(0); }

void Engine::start() {
  for (const auto& runner : runners_) runner->start();
  threads_.emplace_back([this] { keep_time(Table::timers); });
  threads_.emplace_back([this] { repeat("watching for cancellations", 250, [&] { gates_.refresh(env_); }); });
  if (role_ != Role::serve) return;
  for (const auto& queue : intake_) threads_.emplace_back([this, &queue] { consume(queue.name); });
  threads_.emplace_back([this] { keep_time(Table::schedules); });
  threads_.emplace_back([this] {
    repeat("expiry", expiry_pause(env_.settings), [&] {
      if (env_.bus.leads("expiry")) expire(env_, [&] { return stopping_.raised(); });
    });
  });
}

void Engine::stop(Millis grace) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(grace);
  stopping_.raise();
  activity_.timer_set(0);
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
  const bool woken = table == Table::timers;
  while (!stopping_.raised()) {
    Millis next = env_.clock.now() + 5000;
    attempt(table_name(table), [&] { next = keeper.tick(); });
    const Millis span = std::clamp<Millis>(next - env_.clock.now(), 0, 5000);
    if (woken) {
      activity_.sleep(env_.clock, span);
    } else {
      stopping_.wait_for(std::chrono::milliseconds(span));
    }
  }
}

void Engine::repeat(std::string_view what, Millis pause, const std::function<void()>& work) const {
  do {
    attempt(what, work);
  } while (!stopping_.wait_for(std::chrono::milliseconds(pause)));
}

bool Engine::attempt(std::string_view what, const std::function<void()>& work) const {
  try {
    return wait_out_outages(what, stopping_, work);
  } catch (const std::exception& error) {
    log::error(fmt::format("{}: {}", what, error.what()));
    return false;
  }
}

}  // namespace starflow
