#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

struct Row {
  Document value;
  /// The size of its text.
  std::size_t bytes = 0;
  /// False if a number was rounded or deep nesting was cut. Other writers can store what Starflow refuses.
  bool exact = true;
};

/// Gives false to stop.
using RowVisitor = std::function<bool(Row&)>;

/// Sends a request that is answered by {"<name>": [{…}, …]}, and visits each row as it arrives. So a page can
/// end at any size, and one odd document spoils no other. `frame` gets the rest of a reply that is read to
/// its end.
Reply stream_rows(Server& server, Request request, const RowVisitor& visit,
                  bool (*handles)(const Reply&) = nullptr, Document* frame = nullptr);

}  // namespace starflow::couchdb
