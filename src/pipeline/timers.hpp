// Durable timers, in the store: for delays, retries, and work that a dying process might leave half done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

struct Timer {
  /// A timer that exists is not set again.
  std::string id;
  Millis due = 0;
  /// {"queue", "body"} to publish, {"respread"} or {"reconcile"}.
  Document action;
};
void set_timers(const Env& env, std::vector<Timer> timers);

/// Runs `work`, which no queue would hand on if this process died in it. If it does not end, `action` runs a
/// little later in its place.
void insured(const Env& env, Document action, const std::function<void()>& work);
/// Runs such actions now, without waiting for them to be due.
void claim_insurance(const Env& env);

/// Fires one batch of the timers that are due. Only one process at a time should.
void fire_timers(const Env& env);
/// When the first of a table's timers or schedules is due.
std::optional<Millis> first_due(const Env& env, Table table);
/// After the clock went back: leaves no timer or schedule further off than its whole wait.
void pull_back(const Env& env, Table table);

}  // namespace starflow
