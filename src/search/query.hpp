// The query language: the part of Lucene's that people know. docs/reference/searching.md has it.
#pragma once

#include "model/error.hpp"
#include "search/clause.hpp"

namespace starflow::search {

/// Its message names the place.
struct BadQuery : Invalid {
  BadQuery(std::string_view query, std::size_t offset, std::string_view cause);
  /// Two lines: the query around the place, and a ^ below it.
  std::string pointer;
};

/// StarIntel's own search matches `name` whole.
enum class Dialect { starflow, starintel };

Clause parse_query(std::string_view query, Dialect dialect = Dialect::starflow);

}  // namespace starflow::search
