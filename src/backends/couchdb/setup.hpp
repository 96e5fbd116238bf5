#pragma once

#include "backends/couchdb/layout.hpp"
#include "backends/couchdb/session.hpp"

namespace starflow::couchdb {

/// Logs in, checks the format and makes what is missing. Other servers may be doing the same. Throws
/// UsageError.
void set_up(Session& session, const Databases& databases);
/// The same, and makes nothing.
StoreState look_at(Session& session, const Databases& databases);

}  // namespace starflow::couchdb
