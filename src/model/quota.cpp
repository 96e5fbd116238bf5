#include "model/quota.hpp"

#include <fmt/core.h>

#include <charconv>
#include <chrono>

#include "model/text.hpp"

namespace starflow {
namespace {

Millis period_edge(Period period, Millis time, int periods_on) {
  using namespace std::chrono;
  if (period != Period::month) {
    const Millis length =
        std::array<Millis, 3>{60'000, 3'600'000, 86'400'000}.at(static_cast<std::size_t>(period));
    return (time / length + periods_on) * length;
  }
  const year_month_day date(floor<days>(sys_time<milliseconds>(milliseconds(time))));
  return milliseconds(sys_days((date.year() / date.month() + months(periods_on)) / 1).time_since_epoch())
      .count();
}

}  // namespace

Millis start_of(Period period, Millis time) { return period_edge(period, time, 0); }
Millis end_of(Period period, Millis time) { return period_edge(period, time, 1); }

std::optional<Quota> Quota::parse(std::string_view text) {
  const std::string_view count = trimmed(take_until(text, '/'), " ");
  const auto* name = std::ranges::find(kPeriodNames, ascii_lower(trimmed(text, " ")));
  std::int64_t limit = 0;
  if (std::from_chars(count.begin(), count.end(), limit).ptr != count.end() || limit < 1 ||
      name == kPeriodNames.end())
    return std::nullopt;
  return Quota{limit, static_cast<Period>(name - kPeriodNames.begin())};
}

std::string Quota::text() const {
  return fmt::format("{}/{}", limit, kPeriodNames.at(static_cast<std::size_t>(period)));
}

}  // namespace starflow
