// The document "format" in the database of own records: {"version"}, and "upgrading" until that is done.
#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

bool is_outdated(Server& server);
/// Sets the version to this release's. Other servers may be doing the same.
void write_format(Server& server, bool upgrading);

}  // namespace starflow::couchdb
