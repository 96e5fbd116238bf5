// A table's history. New rows are found by their `seq`, so an insert costs nothing here. A row that is
// updated or deleted has one entry among the table's rewrites, which moves to their end each time.
#pragma once

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

void note_rewrite(Connection& connection, Table table, std::int64_t seq, const Write& write);
/// On one snapshot.
Changes read_changes(Connection& connection, Table table, const std::string& after, std::size_t limit);
/// A cursor that has yet to pass them is foreign from then on.
void forget_rewrites(Connection& connection);

}  // namespace starflow::sqlite
