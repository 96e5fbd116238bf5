// Serves a Query from the index that fits it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Where a page ended.
struct Position {
  /// The record's time or key, whichever the list is in order of.
  std::int64_t rank = 0;
  std::int64_t seq = 0;
};

/// Empty for a first page. Throws Invalid.
std::optional<Position> start_of(const Query& query);
std::vector<std::string> read_lists(Connection& connection, Table table);
Page read_page(Connection& connection, const Query& query, const std::optional<Position>& after);

}  // namespace starflow::sqlite
