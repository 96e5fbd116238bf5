// An own record that is too large for one request keeps its "zlib" text in other documents:
//   {"_id": "parts/<set>/<n>/<the record's _id>", "zlib": "…"}
// and itself has "parts": {"set": …, "count": …}. They are written first and never changed, so the record's
// own write stays the one that decides.
#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

/// Stores the parts of a write's body, and returns the record's JSON text for _bulk_docs.
std::string store_parts(Server& server, Table table, const Write& write);
/// Puts "zlib" back into a stored record, if it is in parts.
void fetch_parts(Server& server, Table table, Document& stored);
/// Deletes the parts that no record names, once no writer can be about to name them.
void drop_unused_parts(Server& server);

}  // namespace starflow::couchdb
