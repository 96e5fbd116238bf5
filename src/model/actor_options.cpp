#include "model/actor_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {

void ActorOptions::allow_only(const std::vector<std::string_view>& keys) const {
  for (const auto& member : values_) {
    if (std::ranges::count(keys, std::string_view(member.key())) > 0) continue;
    throw UsageError(fmt::format("unknown option \"{}\": {} takes {}", printable(member.key()), owner_,
                                 keys.empty() ? "no options" : join(keys)));
  }
}

std::string ActorOptions::word(std::string_view key) const {
  if (string_at(values_, key).empty()) refuse(key, "given, as a string");
  return std::string(string_at(values_, key));
}

std::vector<std::string> ActorOptions::words(std::string_view key) const {
  std::vector<std::string> found;
  for (const auto& item : array_at(values_, key)) {
    if (!item.is_string()) refuse(key, "a list of strings");
    found.emplace_back(item.get_string());
  }
  if (found.empty() && values_.contains(key)) refuse(key, "a list of one or more strings");
  return found;
}

bool ActorOptions::flag(std::string_view key) const {
  if (has(key) && !at(key).is_bool()) refuse(key, "true or false");
  return flag_at(values_, key);
}

double ActorOptions::number(std::string_view key, double fallback, double least, double most) const {
  const double value = values_.contains(key) ? number_at(values_, key, least - 1) : fallback;
  if (value >= least && value <= most) return value;
  refuse(key, fmt::format("a number from {} to {}", least, most));
}

int ActorOptions::whole(std::string_view key, int fallback, int least, int most) const {
  const std::int64_t value = values_.contains(key) ? integer_at(values_, key, least - 1) : fallback;
  if (value >= least && value <= most) return static_cast<int>(value);
  refuse(key, fmt::format("a whole number from {} to {}", least, most));
}

void ActorOptions::refuse(std::string_view key, std::string_view requirement) const {
  throw UsageError(fmt::format("\"{}\" of {} must be {}", key, owner_, requirement));
}

}  // namespace starflow
