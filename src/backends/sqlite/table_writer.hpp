#pragma once

#include <span>
#include <vector>

#include "backends/sqlite/ledger.hpp"
#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Store::put, within an open transaction.
std::vector<Written> write_rows(Connection& connection, Ledger& ledger, Table table,
                                std::span<const Write> writes);

}  // namespace starflow::sqlite
