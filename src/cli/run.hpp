// What `run`, `add` and `import` share: feed the engine, see the traces to their end, and sum up.
#pragma once

#include <atomic>

#include "app/app.hpp"
#include "cli/summary.hpp"
#include "pipeline/ingest/outcome.hpp"

namespace starflow::cli {

struct Run {
  explicit Run(const App& app) : env(app.env()), graph(app.graph()), watch(env) {}

  /// Waits out outages. False if it is interrupted first.
  bool write(const std::function<void()>& work) const;
  /// Counts what became of an input, and watches its trace.
  void note(const Outcome& outcome);

  const Env& env;
  const Graph graph;
  Summary summary;
  TraceWatch watch;
  /// For the display of progress.
  std::atomic<std::int64_t> read = 0;
};

struct RunPlan {
  std::function<void(Run&)> feed;
  /// Called from another thread once the run is interrupted. May be empty.
  std::function<void()> end_input;
  bool runs_actors = true;
  /// Called when the traces have ended. May be empty.
  std::function<void(Run&)> sum_up;
};

/// Prints the summary, and gives the exit code.
int carry_out(const Arguments& arguments, Config config, const RunPlan& plan);

/// Throws UsageError unless `--dataset` is sound. Empty if it is not given.
std::string dataset_from(const Arguments& arguments);

}  // namespace starflow::cli
