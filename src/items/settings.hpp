#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "model/limits.hpp"
#include "model/lineage.hpp"
#include "model/time.hpp"
#include "starflow/actor.hpp"

namespace starflow {

struct RetryPolicy {
  std::int64_t attempts = 5;
  Millis first_delay = 1000;
  /// How long to wait after this many failed attempts; nothing if the step is to be a dead letter.
  std::optional<Millis> delay_after(std::int64_t failures, const Failure& last) const {
    if (!last.retry() || failures >= attempts) return std::nullopt;
    return backoff(first_delay, failures, 3'600'000);
  }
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
  /// Whether `known-benign` keeps the other actors off a document. May be empty.
  std::function<bool(const Document&)> is_kept_off;
  /// How long work may be held up before that is reported.
  Millis stall_after = 30'000;
  /// Zero keeps them for ever.
  Millis keep_traces = kThirtyDays;
  Millis keep_events = kThirtyDays;
  Millis keep_history = Millis{365} * 86'400'000;
};

}  // namespace starflow
