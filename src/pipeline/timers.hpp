// Durable timers, in the store: for delays, retries and insurance.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

inline constexpr std::size_t kTimerBatch = 1000;

struct Timer {
  /// A timer that exists is not set again.
  std::string id;
  Millis due = 0;
  /// {"queue", "body"} to publish, or a policy's.
  Document action;
};
Record timer_record(Timer timer, Millis now);
void set_timers(const Env& env, std::vector<Timer> timers);

/// Fires one batch of the timers that are due. Only one process at a time should.
void fire_timers(const Env& env);
/// When the first of a table's timers or schedules is due.
std::optional<Millis> first_due(const Env& env, Table table);
/// After the clock went back: leaves no timer or schedule further off than its whole wait.
void pull_back(const Env& env, Table table);

}  // namespace starflow
