#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "app/server_mark.hpp"
#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/intents.hpp"
#include "ports/log.hpp"
#include "service/actors.hpp"
#include "service/outages.hpp"
#include "service/submitter.hpp"
#include "service/targets.hpp"

namespace starflow::cli {
namespace {

constexpr Millis kRunGrace = 2000;
constexpr std::chrono::seconds kWaitForOtherWriters{60};

// Watches over a run: shows its progress on a terminal, and ends its input when it is interrupted.
class Overseer {
 public:
  Overseer(App& app, Feed& feed) : app_(app), feed_(feed) {
    if (shown_) log::set_style(log::Style::over_progress);
    thread_ = std::thread([this] {
      while (!done_.wait_for(std::chrono::milliseconds(200))) {
        if (interruption().raised()) feed_.close();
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

  void count_read(std::size_t inputs) { read_ += static_cast<std::int64_t>(inputs); }

 private:
  void show() {
    const Counts steps = app_.activity().steps();
    std::string line =
        fmt::format("\r\033[2K{} read, {} done", grouped(read_), counted(count_of(steps, "done"), "step"));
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
  Feed& feed_;
  const bool shown_ = isatty(STDERR_FILENO) != 0;
  std::atomic<std::int64_t> read_ = 0;
  Signal done_;
  std::thread thread_;
};

void ingest_portion(const Env& env, Portion& portion, Summary& summary, TraceWatch& watch) {
  std::vector<Item*> requests;
  for (std::size_t i = 0; i < portion.items.size(); ++i) {
    if (portion.places[i].is_request) requests.push_back(&portion.items[i]);
  }
  std::vector<Outcome> outcomes;
  const bool accepted = wait_out_outages("ingest", interruption(), [&] {
    // Each try that breaks off leaves an intent behind, so none is made while it is sure to.
    require_ready(env);
    take_up_unfinished(env, requests);
    requests.clear();
    outcomes = submit(env, portion.items, portion.letters);
  });
  if (!accepted) return;
  summary.inputs["invalid"] += std::ssize(portion.letters);
  summary.inputs["unread"] += static_cast<std::int64_t>(portion.unread);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    ++summary.inputs[std::string(fate_name(outcomes[i].fate))];
    if (outcomes[i].rejected())
      log::error(fmt::format("{}: {}", describe(portion.places[i]), outcomes[i].message));
    watch.add(outcomes[i].trace_id);
  }
}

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

int run(const Arguments& arguments) {
  const auto started = std::chrono::steady_clock::now();
  const Signal& interrupted = interruption();
  Config config = config_from(arguments);
  if (arguments.has("--actor")) check_addressee(config, arguments.value("--actor"));
  Feed feed(arguments, config.settings);
  App app(std::move(config), App::Access::create);
  const Env& env = app.env();

  if (!wait_for_turn(app)) return kInterrupted;

  Summary summary;
  Engine engine(env, app.activity(), Engine::Role::run);
  engine.start();
  {
    Overseer overseer(app, feed);
    finish_broken_writes(env);
    TraceWatch watch(env);
    for (Portion portion = feed.next(); !portion.empty() && !interrupted.raised(); portion = feed.next()) {
      ingest_portion(env, portion, summary, watch);
      overseer.count_read(portion.items.size() + portion.letters.size());
      portion = {};
    }
    summary.report =
        watch.wait({&engine, true, [&] { return app.is_alone(); }}, interrupted, [] { return false; });
    summary.interrupted = interrupted.raised();
    engine.stop(kRunGrace);
  }
  summary.invoked = app.activity().steps();
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  print_summary(arguments, summary);
  return summary.exit_code();
}

}  // namespace

Command run_command() {
  return {"run",
          "Ingest documents or targets, expand them until the recursion ends, and print a summary",
          {{"INPUT", "", "Files of JSON or JSON Lines (- for standard input); with --actor, targets",
            Option::Count::any},
           {"--actor", "NAME", "Give the inputs to this actor as targets"},
           {"--targets", "FILE", "With --actor: a file with one target a line"},
           {"--dataset", "NAME", "For targets, and for documents that name none"}},
          run};
}

}  // namespace starflow::cli
