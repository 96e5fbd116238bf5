// How a database's validate_doc_update functions show in CouchDB's replies.
#pragma once

#include "backends/couchdb/server.hpp"

namespace starflow::couchdb {

/// For the error of one row: what such a function throws, on purpose or by a fault such as a TypeError.
bool is_from_validator(std::string_view error);
/// CouchDB fails a whole request, part way, if it cannot read a function's verdict: on a throw of an object
/// with two members, for one. It answers the same for some faults of its own.
bool could_be_unread_verdict(const Reply& reply);
bool has_validator(Server& server, Table table);

}  // namespace starflow::couchdb
