#include "schema/date_time.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "model/text.hpp"

namespace starflow::schema {
namespace {

// In a shape, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char letter, char wanted) {
    return wanted == '0' ? is_digit(letter) : letter == wanted || (wanted == 'T' && letter == 't');
  });
}

int two_digits(std::string_view text, std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); }

std::optional<int> minute_of_day(std::string_view text) {
  if (!has_shape(text, "00:00") || two_digits(text, 0) > 23 || two_digits(text, 3) > 59) return std::nullopt;
  return two_digits(text, 0) * 60 + two_digits(text, 3);
}

std::optional<int> minutes_east(std::string_view zone) {
  if (zone == "Z" || zone == "z") return 0;
  if (!zone.starts_with('+') && !zone.starts_with('-')) return std::nullopt;
  const auto minutes = minute_of_day(zone.substr(1));
  return minutes && zone.front() == '-' ? -*minutes : minutes;
}

}  // namespace

bool is_date_time(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, kShape.size()), kShape)) return false;
  auto zone = text.substr(kShape.size());
  if (zone.size() > 1 && zone[0] == '.' && is_digit(zone[1])) {
    zone = {std::find_if_not(zone.begin() + 1, zone.end(), is_digit), zone.end()};
  }
  const auto date = std::chrono::year(two_digits(text, 0) * 100 + two_digits(text, 2)) / two_digits(text, 5) /
                    two_digits(text, 8);
  const auto minute = minute_of_day(text.substr(11, 5));
  const auto offset = minutes_east(zone);
  if (!date.ok() || !minute || !offset) return false;

  // A leap second falls in the last minute of the day in UTC.
  constexpr int kDay = 24 * 60;
  const int second = two_digits(text, 17);
  return second < 60 || (second == 60 && (*minute - *offset + kDay) % kDay == kDay - 1);
}

}  // namespace starflow::schema
