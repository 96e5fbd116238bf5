#include "app/section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {

Section::Section(const Document& values, std::string name, const std::vector<std::string_view>& keys)
    : values_(values), name_(std::move(name)) {
  for (const auto& member : values) {
    if (std::ranges::find(keys, std::string_view(member.key())) != keys.end()) continue;
    throw UsageError(fmt::format("the config key \"{}\" is unknown; valid keys{} are: {}",
                                 printable(path(member.key())),
                                 name_.empty() ? "" : fmt::format(" in [{}]", name_), join(keys)));
  }
}

std::string Section::path(std::string_view key) const {
  return name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
}

void Section::refuse(std::string_view key, std::string_view requirement) const {
  throw UsageError(fmt::format("the setting {} must be {}", printable(path(key)), requirement));
}

std::string Section::text(std::string_view key, std::string_view fallback) const {
  if (has(key) && !values_.at(key).is_string()) refuse(key, "a string");
  return std::string(has(key) ? string_at(values_, key) : fallback);
}

std::vector<std::string> Section::texts(std::string_view key, std::vector<std::string> fallback) const {
  if (!has(key)) return fallback;
  const auto* list = values_.at(key).if_array();
  if (list == nullptr || !std::ranges::all_of(*list, &json::value::is_string))
    refuse(key, R"(a list of strings, such as ["a", "b"])");
  std::vector<std::string> texts;
  for (const auto& value : *list) texts.emplace_back(value.get_string());
  return texts;
}

bool Section::flag(std::string_view key, bool fallback) const {
  if (has(key) && !values_.at(key).is_bool()) refuse(key, "true or false");
  return has(key) ? flag_at(values_, key) : fallback;
}

std::int64_t Section::whole(std::string_view key, std::int64_t fallback, std::int64_t least,
                            std::int64_t most) const {
  if (!has(key)) return fallback;
  const std::int64_t value = integer_at(values_, key, least - 1);
  if (value < least || value > most) refuse(key, fmt::format("a whole number from {} to {}", least, most));
  return value;
}

std::vector<std::int64_t> Section::wholes(std::string_view key, std::vector<std::int64_t> fallback,
                                          std::int64_t least, std::int64_t most) const {
  if (!has(key)) return fallback;
  const json::array& list = array_at(values_, key);
  std::vector<std::int64_t> numbers;
  for (const auto& value : list) {
    if (const auto* number = value.if_int64(); number != nullptr && *number >= least && *number <= most)
      numbers.push_back(*number);
  }
  if (numbers.empty() || numbers.size() < list.size())
    refuse(key, fmt::format("a list of whole numbers from {} to {}", least, most));
  return numbers;
}

double Section::number(std::string_view key, double fallback, double least) const {
  if (!has(key)) return fallback;
  const double value = number_at(values_, key, least - 1);
  if (!(value >= least && value < 1e12)) refuse(key, fmt::format("a number, at least {}", least));
  return value;
}

Millis Section::span(std::string_view key, Millis fallback, Millis least) const {
  if (!has(key)) return fallback;
  const json::value& value = values_.at(key);
  const auto span = parse_duration(value.is_string() ? std::string(value.get_string()) : to_json(value));
  if (!span || *span < least) {
    refuse(key, fmt::format(R"(seconds, or a span such as "15m" or "30d", and at least {} s)",
                            static_cast<double>(least) / 1000));
  }
  return *span;
}

const Document& Section::table(std::string_view key) const {
  if (has(key) && !values_.at(key).is_object()) refuse(key, "a table");
  return object_at(values_, key);
}

Section Section::section(std::string_view key, const std::vector<std::string_view>& keys) const {
  return {table(key), path(key), keys};
}

std::vector<Section> Section::sections(std::string_view key,
                                       const std::vector<std::string_view>& keys) const {
  const json::array& list = array_at(values_, key);
  if ((has(key) && !values_.at(key).is_array()) || !std::ranges::all_of(list, &json::value::is_object))
    refuse(key, fmt::format("a list of tables, each under [[{}]]", key));
  std::vector<Section> tables;
  for (const auto& table : list)
    tables.emplace_back(table.get_object(), fmt::format("{}[{}]", path(key), tables.size() + 1), keys);
  return tables;
}

}  // namespace starflow
