// Recurring targets. A schedule lives in the store, and a firing is named by its due time, so firing it twice
// starts one trace.
#pragma once

#include <string>
#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

struct TargetChange {
  /// As it was last written or read.
  const Document& target;
  Lineage lineage;
  /// It was sent whole, so its lineage replaces the schedule's.
  bool resubmitted = false;
  bool repeat = false;
  /// If not null, gets the trace of the latest firing.
  std::string* last_trace = nullptr;
};

/// Starts, changes or ends each target's schedule. A new one fires at once.
void sync_schedules(const Env& env, const std::vector<TargetChange>& changes);

/// Fires one batch of the schedules that are due, but none whose last firing still runs. Only one process at
/// a time should.
void fire_schedules(const Env& env);

/// Schedules the recurring targets that were stored before Starflow first ran here. Does nothing the second
/// time.
void adopt_schedules(const Env& env);

std::string schedule_id(std::string_view target_id);
/// Of the mark that holds what a target's next firing is compared with.
std::string baseline_id(std::string_view target_id);

}  // namespace starflow
