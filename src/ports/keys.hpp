#pragma once

#include <array>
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
  /// The documents that it may rest on. A document's are its lineage's parent and, if that is another, a
  /// relation's source or a target's text.
  std::array<std::string_view, 2> parents{};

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
/// Whether it is one of Starflow's own tables that `find` serves by parent and by trace.
inline bool holds_provenance(Table table) {
  return table == Table::origins || table == Table::shelf || table == Table::history;
}
/// Whether `tally` sums its records' counts.
inline bool is_tallied(Table table) { return table == Table::steps || table == Table::visits; }

}  // namespace starflow
