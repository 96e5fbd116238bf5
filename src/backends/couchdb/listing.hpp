#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

Page read_page(Server& server, const Query& query);

}  // namespace starflow::couchdb
