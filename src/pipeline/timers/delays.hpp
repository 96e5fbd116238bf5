// A delayed target and a retry are open steps with a due time. They need no record of their own.
#pragma once

#include <optional>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Queues one batch of the steps that are due.
void queue_due_steps(const Env& env);

// `table` is Table::steps or Table::schedules.
std::optional<Millis> first_due(const Env& env, Table table);
/// After the clock went back: leaves nothing further off than its whole wait.
void pull_back(const Env& env, Table table);

}  // namespace starflow
