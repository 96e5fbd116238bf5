#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

std::vector<std::string> read_lists(Server& server, Table table);
Page read_page(Server& server, const Query& query);

}  // namespace starflow::couchdb
