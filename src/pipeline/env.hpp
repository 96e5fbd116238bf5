// What every stage works with. A stage is a plain function of a batch, with no thread of its own. Its writes
// are so ordered that a crash between any two is repaired by running it again on the same batch.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "model/limits.hpp"
#include "model/lineage.hpp"
#include "pipeline/registry.hpp"
#include "ports/bus.hpp"
#include "ports/clock.hpp"
#include "ports/store.hpp"

namespace starflow {

struct RetryPolicy {
  std::int64_t attempts = 5;
  Millis first_delay = 1000;
  Millis delay_after(std::int64_t failures) const { return backoff(first_delay, failures, 3'600'000); }
};

struct Settings {
  static constexpr Millis kThirtyDays = Millis{30} * 86'400'000;

  SizeLimits limits;
  Bounds bounds;
  RetryPolicy retry;
  /// Beside the standard ones.
  std::set<std::string, std::less<>> predicates;
  /// How a document breaks the operator's schema, if it does. May be empty.
  std::function<std::optional<std::string>(const Document&)> schema;
  /// Zero keeps them for ever.
  Millis keep_traces = kThirtyDays;
  Millis keep_events = kThirtyDays;
};

/// Hears what the stages do, from any thread. What is done again after an outage is heard again.
class Monitor {
 public:
  virtual ~Monitor() = default;
  /// `fate` is as fate_name gives it.
  virtual void ingested(std::string_view /*fate*/, std::size_t /*count*/) {}
  /// `outcome` is "done", "retry", "failed" or "handed_off".
  virtual void step_ran(std::string_view /*actor*/, std::string_view /*outcome*/, double /*seconds*/) {}
  virtual void stage_ran(std::string_view /*stage*/, double /*seconds*/) {}
  virtual void stopped(std::string_view /*reason*/) {}
  virtual void dead_letter(std::string_view /*reason*/) {}
  virtual void timer_set(Millis /*due*/) {}
};

struct Env {
  Store& store;
  Bus& bus;
  const Clock& clock;
  const Settings& settings;
  const Registry& actors;
  Monitor& monitor;
};

}  // namespace starflow
