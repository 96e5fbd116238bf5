#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

/// Purges the tombstones of own records and of events, has the three databases compacted, and waits for that.
/// Those of documents stay: they tell that an id was used before, and carry the delete to replicas.
Compaction compact(Server& server);

}  // namespace starflow::couchdb
