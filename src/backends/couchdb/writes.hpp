#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

std::vector<Written> write_records(Server& server, Table table, std::span<const Write> writes);

}  // namespace starflow::couchdb
