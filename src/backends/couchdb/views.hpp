// The indexes. None is updated until it is read, and those of users' databases are not made until then.
#pragma once

#include "backends/couchdb/rows.hpp"

namespace starflow::couchdb {

struct Design {
  std::string path;
  Document body;
};

struct View {
  Design design;
  std::string name;
};

/// The rows of a view whose keys are `key`, followed by the time if the table is in order of time.
struct Selection {
  View view;
  json::array key;
};

/// One for all own records, so that each passes through the JavaScript process once.
Design own_design();
/// Keyed by trace, and reduced to the sum of the counts.
View tally_view();
/// Nothing for a query that is a range of ids.
std::optional<Selection> select_view(const Query& query);
/// Its key lacks what is looked for.
Selection select_by(Table table, By by);

/// Makes the design document if it is missing, and waits a while for the index to catch up.
/// False if CouchDB finds the request too large.
bool read_view(Server& server, Table table, const View& view, const Document& parameters,
               const RowVisitor& visit);

}  // namespace starflow::couchdb
