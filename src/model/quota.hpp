// How much an actor may do in a period of the UTC calendar.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/time.hpp"

namespace starflow {

enum class Period { minute, hour, day, month };
inline constexpr std::array<std::string_view, 4> kPeriodNames = {"minute", "hour", "day", "month"};

Millis start_of(Period period, Millis time);
/// The start of the next one.
Millis end_of(Period period, Millis time);

struct Quota {
  std::int64_t limit = 0;
  Period period = Period::day;

  /// "500/day"
  static std::optional<Quota> parse(std::string_view text);
  std::string text() const;
  bool operator==(const Quota&) const = default;
};

}  // namespace starflow
