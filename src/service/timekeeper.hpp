#pragma once

#include <optional>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Its holder queues the delayed steps, follows shared ones, and tends the traces.
inline constexpr const char* kTimersRole = "timers";

/// Queues delayed steps or fires schedules when they are due, if this process leads them. It has no thread of
/// its own.
class Timekeeper {
 public:
  /// `table` is Table::steps or Table::schedules.
  Timekeeper(const Env& env, Table table) : env_(env), table_(table) {}

  /// Fires one batch, if any is due. Returns when to call again at the latest.
  Millis tick();

 private:
  const Env& env_;
  Table table_;
  /// The clock at the last tick as leader.
  std::optional<Millis> last_tick_;
};

}  // namespace starflow
