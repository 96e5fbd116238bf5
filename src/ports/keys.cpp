#include "ports/keys.hpp"

#include <array>

#include "model/json.hpp"

namespace starflow {

std::string_view table_name(Table table) {
  constexpr std::array<std::string_view, kTableCount> kNames = {
      "documents", "events", "steps",     "claims",       "reaches",
      "traces",    "timers", "schedules", "dead_letters", "marks"};
  return kNames.at(static_cast<std::size_t>(table));
}

Keys keys_of(Table table, const Document& body) {
  if (table == Table::events) {
    return {.actor = string_at(body, "actorName"),
            .type = string_at(body, "eventType"),
            .trace = string_at(body, "traceId"),
            .at = seconds_to_millis(number_at(body, "timestamp"))};
  }
  if (table != Table::documents) {
    return {.trace = string_at(body, "trace"), .link = string_at(body, "link"), .at = integer_at(body, "at")};
  }
  Keys keys{.dataset = string_at(body, "dataset"),
            .dtype = string_at(body, "dtype"),
            .trace = string_at(object_at(object_at(body, "extensions"), "star_server"), "trace_id")};
  if (keys.dataset.empty()) keys.dataset = "default";
  if (keys.dtype == "relation") {
    keys.link = string_at(object_at(body, "data"), "object");
    if (keys.link.empty()) keys.link = text(body, "target");
  }
  return keys;
}

}  // namespace starflow
