#include "model/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

namespace starflow {

Millis seconds_to_millis(double seconds) {
  // Thousands of years, yet far from overflow in any sum.
  constexpr double kLongest = 1e11;
  return std::llround(std::clamp(seconds, -kLongest, kLongest) * 1000);
}

std::string format_time(Millis time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::optional<Millis> parse_time(std::string_view text) {
  std::string terminated(text);
  if (terminated.ends_with('z')) terminated.back() = 'Z';
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%d", &parts);
  if (rest != nullptr && *rest != '\0') {
    rest = *rest == 'T' || *rest == 't' || *rest == ' ' ? strptime(rest + 1, "%H:%M:%S", &parts) : nullptr;
    if (rest != nullptr && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");
    if (rest != nullptr) rest = strptime(rest, "%z", &parts);
  }
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  // strptime also takes the 30th of February, and the "01" of "01-02-26" as a year.
  const std::chrono::year_month_day date(std::chrono::year(parts.tm_year + 1900),
                                         std::chrono::month(parts.tm_mon + 1),
                                         std::chrono::day(parts.tm_mday));
  if (!date.ok() || text.find_first_not_of("0123456789") != 4) return std::nullopt;
  const auto offset = parts.tm_gmtoff;
  return (timegm(&parts) - offset) * Millis{1000};
}

std::optional<Millis> parse_duration(std::string_view text) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  const std::string_view unit(rest, text.end());
  if (unit.empty() || unit == "s") return seconds_to_millis(number);
  if (unit == "m") return seconds_to_millis(number * 60);
  if (unit == "h") return seconds_to_millis(number * 3600);
  if (unit == "d") return seconds_to_millis(number * 86400);
  return std::nullopt;
}

Millis next_firing(Millis due, Millis every, Millis now) {
  return due + every * (std::max<Millis>(now - due, 0) / every + 1);
}

Millis backoff(Millis first, std::int64_t failures, Millis longest) {
  Millis delay = std::max<Millis>(first, 1);
  for (std::int64_t i = 1; i < failures && delay < longest; ++i) delay *= 2;
  return std::min(delay, std::max(longest, first));
}

}  // namespace starflow
