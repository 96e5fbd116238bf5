#include "ports/keys.hpp"

#include <array>

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/relation.hpp"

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
  return {.dataset = dataset_of(body),
          .dtype = dtype_of(body),
          .trace = string_at(lineage_in(body), "trace_id"),
          .link = is_relation(body) ? target_of(body) : std::string_view()};
}

}  // namespace starflow
