#include "ports/keys.hpp"

#include <algorithm>
#include <array>

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"

namespace starflow {

std::string_view table_name(Table table) {
  constexpr std::array<std::string_view, kTableCountWithOld> kNames = {
      "documents", "events",  "steps",      "claims",       "visits", "origins",
      "traces",    "intents", "schedules",  "dead_letters", "marks",  "sightings",
      "shelf",     "history", "operations", "reaches",      "timers"};
  return kNames.at(static_cast<std::size_t>(table));
}

bool is_in_time_order(Table table) {
  return table == Table::events || table == Table::traces || table == Table::intents ||
         table == Table::schedules || table == Table::dead_letters || table == Table::history ||
         table == Table::timers;
}

Keys keys_of(Table table, const Document& body) {
  if (table == Table::events) {
    return {.actor = string_at(body, "actorName"),
            .type = string_at(body, "eventType"),
            .trace = string_at(body, "traceId"),
            .at = seconds_to_millis(number_at(body, "timestamp"))};
  }
  if (table != Table::documents) {
    Keys keys{
        .trace = string_at(body, "trace"), .list = string_at(body, "list"), .at = integer_at(body, "at")};
    if (const auto link = string_at(body, "link"); !link.empty()) keys.links = {link};
    if (holds_provenance(table)) keys.parents = {string_at(body, "anchor"), string_at(body, "subject")};
    return keys;
  }
  const std::string_view parent = string_at(lineage_in(body), "parent_id");
  const std::string_view subject = is_relation(body) ? source_of(body)
                                   : is_target(body) ? text(body, "target")
                                                     : "";
  return {.dataset = dataset_of(body),
          .dtype = dtype_of(body),
          .trace = string_at(lineage_in(body), "trace_id"),
          .links = is_relation(body) ? targets_of(body) : std::vector<std::string_view>(),
          .at = updated_at(body).value_or(0),
          .parents = {parent, subject == parent ? "" : subject}};
}

bool Keys::match(const Query& query) const {
  const auto fits = [](std::string_view filter, std::string_view key) {
    return filter.empty() || filter == key;
  };
  return fits(query.dataset, dataset) && fits(query.dtype, dtype) && fits(query.actor, actor) &&
         fits(query.type, type) && fits(query.trace, trace) && fits(query.list, list) &&
         (query.link.empty() || std::ranges::find(links, query.link) != links.end());
}

}  // namespace starflow
