#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

/// As Store::find.
void find_ids(Server& server, Table table, By by, std::span<const std::string> keys, const IdVisitor& visit);

}  // namespace starflow::couchdb
