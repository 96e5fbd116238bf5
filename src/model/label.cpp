#include "model/label.hpp"

#include <fmt/core.h>

#include "model/indicator.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"

namespace starflow {

std::string label_of(const Document& document, std::size_t max_bytes) {
  if (const auto value = indicator_of(document)) return printable(value->key, max_bytes);
  if (const auto targets = is_relation(document) ? targets_of(document) : std::vector<std::string_view>();
      !targets.empty())
    return printable(fmt::format("{} {} {}", source_of(document), predicate_of(document), targets.front()),
                     2 * max_bytes);
  for (const std::string_view name : {"name", "title", "username", "target", "content", "message", "text",
                                      "description", "record", "ip", "url"}) {
    if (!text(document, name).empty()) return printable(text(document, name), max_bytes);
  }
  return {};
}

}  // namespace starflow
