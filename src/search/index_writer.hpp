#pragma once

#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::search {

/// Brings the index into line with these records of a followed table, within the caller's transaction. The
/// result depends neither on the order in which records come, nor on how often.
void write_changes(sqlite::Connection& index, Table table, const std::vector<Record>& records);

}  // namespace starflow::search
