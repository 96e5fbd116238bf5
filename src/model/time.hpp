#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace starflow {

/// A span, or a time since the Unix epoch, in milliseconds.
using Millis = std::int64_t;

Millis seconds_to_millis(double seconds);
/// "2026-01-02T03:04:05Z"
std::string format_time(Millis time);
/// An RFC 3339 time, or a date alone as its midnight in UTC.
std::optional<Millis> parse_time(std::string_view text);
/// Seconds, or a number with a unit: "90", "15m", "1.5h", "30d".
std::optional<Millis> parse_duration(std::string_view text);

/// The first multiple of `every` after `due` that is still to come, so that missed firings collapse.
Millis next_firing(Millis due, Millis every, Millis now);
/// `first`, doubled for each failure after the first, up to `longest`.
Millis backoff(Millis first, std::int64_t failures, Millis longest);

}  // namespace starflow
