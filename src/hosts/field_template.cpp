#include "hosts/field_template.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

// Narrow, so that the braces of a regular expression or an awk program are not taken for a place.
bool is_field_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, is_allowed);
}

std::vector<std::string> alternatives_in(std::string_view place) {
  std::vector<std::string> names(1);
  for (const char letter : place) {
    if (letter == '|') {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  return names;
}

// Empty if it has no value.
std::string field_as_text(const Document& document, const std::string& name) {
  const json::value* value = field(document, name);
  if (value == nullptr || value->is_null()) return {};
  if (value->is_structured())
    throw Invalid(fmt::format("the field \"{}\" is {}, not text or a number", name, kind_name(*value)));
  return value->is_string() ? std::string(value->get_string()) : to_json(*value);
}

std::string first_value(const std::vector<std::string>& names,
                        std::initializer_list<const Document*> documents) {
  for (const Document* document : documents) {
    if (document == nullptr) continue;
    for (const auto& name : names) {
      if (std::string value = field_as_text(*document, name); !value.empty()) return value;
    }
  }
  throw Invalid(fmt::format("the field \"{}\" is missing or empty", join(names, "\" or \"")));
}

}  // namespace

FieldTemplate::FieldTemplate(std::string_view text) : written_(text) {
  while (!text.empty()) {
    const bool doubled = text.starts_with("{{") || text.starts_with("}}");
    if (doubled || (text.front() != '{' && text.front() != '}')) {
      (places_.empty() ? head_ : places_.back().tail) += text.front();
      text.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const std::size_t end = text.find('}');
    auto names = alternatives_in(end == 0 || end == std::string_view::npos ? "" : text.substr(1, end - 1));
    if (!std::ranges::all_of(names, is_field_name)) {
      throw Invalid(
          fmt::format("\"{}\" has a brace that is no {{field}}; write {{{{ or }}}} for the brace itself",
                      printable(written_)));
    }
    places_.push_back({std::move(names)});
    text.remove_prefix(end + 1);
  }
}

bool FieldTemplate::has_field(std::string_view name) const {
  return std::ranges::any_of(places_,
                             [&](const Place& place) { return std::ranges::count(place.names, name) > 0; });
}

std::string FieldTemplate::fill(
    std::initializer_list<const Document*> documents,
    const std::function<std::string(const std::string&, std::string_view)>& escape) const {
  std::string text = head_;
  for (const auto& place : places_) {
    const std::string value = first_value(place.names, documents);
    text += (escape ? escape(value, text) : value) + place.tail;
  }
  return text;
}

}  // namespace starflow
