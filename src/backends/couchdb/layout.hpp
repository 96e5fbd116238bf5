// Where each table lives, and how a record looks as a CouchDB document.
//
// Users' documents and events are stored as they are. An own record is
//   {"_id": "<table>/<id>", "body": "<JSON text>", "keys": […], "trace": …, "counts": {…}}
// with only what its table is queried by. A key is [table, time], [table, link], [table, link, time],
// ["<table> lists", list, time], ["<table> parents", parent] or ["<table> traces", trace].
// As text, the body costs CouchDB a third less to store and to index. One over 4 KiB, such as a step that
// holds its outputs, is "size" and "zlib" (in base 64) instead, since all of it passes through the views.
// Past 1 MB "zlib" is an attachment, to which no limit on documents applies. See also parts.hpp.
#pragma once

#include <string>
#include <string_view>

#include "ports/store.hpp"

namespace starflow::couchdb {

inline constexpr std::int64_t kFormatVersion = 2;

struct Databases {
  /// Throws UsageError.
  explicit Databases(const std::string& stem);
  const std::string& of(Table table) const;

  std::string documents;
  std::string events;
  std::string own;
};

inline bool is_own(Table table) { return table != Table::documents && table != Table::events; }
/// The first member of the keys of a table's lists.
std::string lists_of(Table table);
/// The same for its parents, traces or links.
std::string keys_by(Table table, By by);
/// False for design documents, and for what else CouchDB would refuse or treat apart.
bool is_record_id(Table table, std::string_view id);
std::string stored_id(Table table, std::string_view id);

/// The JSON text for _bulk_docs. Throws Invalid for a write that CouchDB would take as an instruction.
std::string encode(Table table, const Write& write);
/// The same for an own record, with `members` in place of its body.
std::string encode_in_parts(Table table, const Write& write, const Document& members);
/// As "zlib" holds it.
std::string packed_text(std::string_view text);
/// Of an own record's body; zero if that is stored as text.
std::size_t inflated_size(const Document& own);
/// A document that was not read `exactly` is marked, so that `encode` refuses to write it back.
Record decode(Table table, Document stored, bool exactly);

}  // namespace starflow::couchdb
