// Until the first retraction, nothing need look at the shelf. A mark says that there has been one.
#pragma once

#include <atomic>
#include <chrono>

#include "pipeline/records/env.hpp"

namespace starflow {

/// What this process last read of the mark. It is for a store that takes a round trip to ask.
struct LastLook {
  /// So long a reading that found none is relied on, and so long the first retraction waits before it begins.
  static constexpr std::chrono::milliseconds kHolds{1000};

  std::atomic<bool> found_one = false;
  std::atomic<std::chrono::steady_clock::time_point> found_none_at;
};

bool has_had_retractions(const Env& env);
/// Without asking the store, if the last look holds for `margin` more. Whoever writes on that answer must ask
/// the store afterwards, in case it has stalled in between.
bool had_retractions_at_last_look(const Env& env, std::chrono::milliseconds margin = {});
void note_first_retraction(const Env& env);

}  // namespace starflow
