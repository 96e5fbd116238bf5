#pragma once

#include <string_view>
#include <vector>

#include "ports/store.hpp"

namespace starflow {

/// What a Query matches a record by. An empty key matches no filter.
struct Keys {
  std::string_view dataset;
  std::string_view dtype;
  std::string_view actor;
  std::string_view type;
  std::string_view trace;
  std::string_view list;
  /// Only a relation has more than one.
  std::vector<std::string_view> links;
  Millis at = 0;

  /// Whether they pass the query's filters, those on ids and times aside.
  bool match(const Query& query) const;
};

/// The keys point into `body`.
Keys keys_of(Table table, const Document& body);

bool is_in_time_order(Table table);
inline bool is_in_time_order(const Query& query) {
  return is_in_time_order(query.table) || !query.list.empty() ||
         (query.table == Table::documents && query.from.has_value());
}
/// Whether `changes` serves it.
inline bool is_followed(Table table) { return table == Table::documents || table == Table::sightings; }
/// Whether `tally` sums its records' counts.
inline bool is_tallied(Table table) { return table == Table::steps || table == Table::visits; }

}  // namespace starflow
