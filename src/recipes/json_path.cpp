#include "recipes/json_path.hpp"

#include <fmt/core.h>

#include <charconv>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {

JsonPath::JsonPath(std::string_view text) {
  const auto require = [&](bool is_sound) {
    if (!is_sound)
      throw Invalid(fmt::format(R"("{}" is no path, such as "data.name", "items[].id" or "items[-1]")",
                                printable(text)));
  };
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.front() == '[') {
      require(rest.find(']') != std::string_view::npos);
      const std::string_view inside = take_until(rest, ']').substr(1);
      std::int64_t index = 0;
      require(std::from_chars(inside.begin(), inside.end(), index).ptr == inside.end());
      inside.empty() ? turns_.emplace_back(Each{}) : turns_.emplace_back(index);
      continue;
    }
    require(turns_.empty() != (rest.front() == '.'));
    if (!turns_.empty()) rest.remove_prefix(1);
    const std::size_t end = first_among(rest, ".[]{}");
    require(end > 0);
    turns_.emplace_back(std::string(rest.substr(0, end)));
    rest.remove_prefix(end);
  }
}

std::vector<const json::value*> JsonPath::in(const json::value& root) const {
  std::vector<const json::value*> values{&root};
  for (const auto& turn : turns_) {
    for (const json::value* value : std::exchange(values, {})) {
      const auto* list = value->if_array();
      if (const auto* name = std::get_if<std::string>(&turn)) {
        if (const auto* member = value->is_object() ? value->get_object().if_contains(*name) : nullptr)
          values.push_back(member);
      } else if (const auto* index = std::get_if<std::int64_t>(&turn); index != nullptr && list != nullptr) {
        if (const auto* item =
                list->if_contains(static_cast<std::size_t>(*index < 0 ? std::ssize(*list) + *index : *index)))
          values.push_back(item);
      } else if (list != nullptr) {
        for (const auto& item : *list) values.push_back(&item);
      }
    }
  }
  std::erase_if(values, [](const json::value* value) { return value->is_null(); });
  return values;
}

std::vector<std::string> JsonPath::texts_in(const json::value& root) const {
  std::vector<std::string> texts;
  const auto add = [&](const json::value& value) {
    if (value.is_string() && !value.get_string().empty()) texts.emplace_back(value.get_string());
    if (value.is_number() || value.is_bool()) texts.push_back(to_json(value));
  };
  for (const json::value* value : in(root)) {
    if (value->is_array()) std::ranges::for_each(value->get_array(), add);
    add(*value);
  }
  return texts;
}

bool JsonPath::may_give_several() const {
  return std::ranges::any_of(turns_, [](const auto& turn) { return std::holds_alternative<Each>(turn); });
}

}  // namespace starflow
