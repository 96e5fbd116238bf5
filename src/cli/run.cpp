#include "cli/run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "app/server_mark.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/intents.hpp"
#include "ports/log.hpp"
#include "service/actors.hpp"
#include "service/corrections.hpp"
#include "service/outages.hpp"
#include "service/submitter.hpp"

namespace starflow::cli {
namespace {

constexpr Millis kRunGrace = 2000;
constexpr std::chrono::seconds kWaitForOtherWriters{60};

// Watches over a run: shows its progress on a terminal, and ends its input when it is interrupted.
class Overseer {
 public:
  Overseer(App& app, const Run& run, const std::function<void()>& end_input) : app_(app), run_(run) {
    if (shown_) log::set_style(log::Style::over_progress);
    thread_ = std::thread([this, end_input] {
      while (!done_.wait_for(std::chrono::milliseconds(200))) {
        if (interruption().raised() && end_input) end_input();
        if (shown_) show();
      }
    });
  }
  Overseer(const Overseer&) = delete;
  Overseer& operator=(const Overseer&) = delete;
  ~Overseer() {
    done_.raise();
    thread_.join();
    if (shown_) std::fputs("\r\033[2K", stderr);
  }

 private:
  void show() {
    const Counts steps = app_.activity().steps();
    std::string line = fmt::format("\r\033[2K{} read, {} done", grouped(run_.read),
                                   counted(count_of(steps, "done"), "step"));
    if (const auto waiting = backlog(); waiting > 0) line += fmt::format(", {} waiting", grouped(waiting));
    if (const auto retried = count_of(steps, "retry"); retried > 0)
      line += fmt::format(", {} retried", grouped(retried));
    if (const auto failed = count_of(steps, "failed"); failed > 0)
      line += fmt::format(", {} failed", grouped(failed));
    std::fputs(line.c_str(), stderr);
  }

  std::int64_t backlog() const {
    try {
      return static_cast<std::int64_t>(steps_waiting(app_.env()));
    } catch (const Unavailable&) {
      return 0;
    }
  }

  App& app_;
  const Run& run_;
  const bool shown_ = isatty(STDERR_FILENO) != 0;
  Signal done_;
  std::thread thread_;
};

std::string choice_of_actors(const Document& settings) {
  return to_json(object_at(settings, "actors")) + to_json(array_at(settings, "enable"));
}

// On one data folder a queue has one consumer, which offers the outputs to its own actors alone. So runs with
// other actors take turns. False if it is interrupted while it waits.
bool wait_for_turn(const App& app) {
  Bus& bus = app.env().bus;
  if (bus.shared()) return true;
  const std::string choice = choice_of_actors(app.config().merged);
  if (!app.is_alone()) {
    if (const auto served = server_settings(app.config().data);
        served && choice_of_actors(*served) != choice) {
      log::warning(
          "the server on this data folder has other actors; what its actors derive goes to its own alone");
    }
    return true;
  }
  if (!bus.leads("run with " + choice) || bus.leads("run")) return true;
  log::info("waiting for another run on this data folder, which has other actors");
  while (!bus.leads("run")) {
    if (interruption().wait_for(std::chrono::milliseconds(100))) return false;
  }
  return true;
}

// What an earlier run stored, and died before dispatching, would pass for finished. A write that seems to be
// under way is waited for, since the broker may not yet have noticed that its process is dead.
void finish_broken_writes(const Env& env) {
  const auto deadline = std::chrono::steady_clock::now() + kWaitForOtherWriters;
  const Millis start = env.clock.now();
  for (std::int64_t looks = 1;; ++looks) {
    bool under_way = false;
    wait_out_outages("recovery", interruption(), [&] { under_way = redo_intents(env, start); });
    if (!under_way) return;
    if (looks == 1) log::info("waiting for a write that another process has begun");
    if (std::chrono::steady_clock::now() >= deadline)
      return log::warning("the other process is still writing; this run may end before that work does");
    if (interruption().wait_for(std::chrono::milliseconds(backoff(50, looks, 2000)))) return;
  }
}

}  // namespace

bool Run::write(const std::function<void()>& work) const {
  return wait_out_outages("ingest", interruption(), [&] {
    // Each try that breaks off leaves an intent behind, so none is made while it is sure to.
    require_ready(env);
    work();
  });
}

void Run::note(const Outcome& outcome) {
  ++read;
  ++summary.inputs[std::string(fate_name(outcome.fate))];
  watch.add(outcome.trace_id);
}

int carry_out(const Arguments& arguments, Config config, const RunPlan& plan) {
  const auto started = std::chrono::steady_clock::now();
  const Signal& interrupted = interruption();
  App app(std::move(config), App::Access::create);
  if (plan.runs_actors && !wait_for_turn(app)) return kInterrupted;

  Run run(app);
  Summary& summary = run.summary;
  std::optional<Engine> engine;
  if (plan.runs_actors) engine.emplace(run.env, app.activity(), Engine::Role::run).start();
  {
    const Overseer overseer(app, run, plan.end_input);
    finish_broken_writes(run.env);
    wait_out_outages("recovery", interruption(), [&] { finish_earlier_operations(run.env); });
    plan.feed(run);
    if (engine)
      summary.report =
          run.watch.wait({&*engine, true, [&] { return app.is_alone(); }}, interrupted, [] { return false; });
    summary.interrupted = interrupted.raised();
    if (engine) engine->stop(kRunGrace);
  }
  if (plan.sum_up) plan.sum_up(run);
  summary.invoked = app.activity().steps();
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  print_summary(arguments, summary);
  return summary.exit_code();
}

std::string dataset_from(const Arguments& arguments) {
  if (!is_utf8(arguments.value("--dataset"))) throw UsageError("--dataset is not UTF-8");
  return arguments.value("--dataset");
}

}  // namespace starflow::cli
