#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

/// From the database's `_changes`. A cursor is the database's identity, a space, and a `seq`.
Changes read_changes(Server& server, Table table, const std::string& after, std::size_t limit);

}  // namespace starflow::couchdb
