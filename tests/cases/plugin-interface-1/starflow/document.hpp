// Documents, as actors see them. Read this header first, then actor.hpp.
#pragma once

#include <boost/json/value.hpp>
#include <string_view>

namespace starflow {

namespace json = boost::json;

/// One JSON object, of either generation: 0.8 (flat) or 0.9 (the type's own fields under "data").
using Document = json::object;

/// One of a document's fields, from "data" or else from the top level. Null when absent.
inline const json::value* field(const Document& document, std::string_view name) {
  if (const auto* data = document.if_contains("data"); data != nullptr && data->is_object()) {
    if (const auto* found = data->get_object().if_contains(name)) return found;
  }
  return document.if_contains(name);
}

/// The same field as text. Empty when it is absent or not a string.
inline std::string_view text(const Document& document, std::string_view name) {
  const auto* found = field(document, name);
  return found != nullptr && found->is_string() ? std::string_view(found->get_string()) : std::string_view();
}

}  // namespace starflow
