#pragma once

#include "backends/sqlite/database.hpp"
#include "ports/store.hpp"

namespace starflow::sqlite {

/// As Store::find.
void find_ids(Database& database, Table table, By by, std::span<const std::string> keys,
              const IdVisitor& visit);

}  // namespace starflow::sqlite
