#include "backends/couchdb/changes.hpp"

#include <fmt/core.h>

#include "backends/couchdb/reads.hpp"
#include "backends/couchdb/rows.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

// CouchDB takes a `seq` of a deleted database for the start of the new one, and says nothing. A local
// document goes with its database, and is neither listed nor replicated.
std::string identity_of(Server& server, Table table) {
  Request request{.database = server.database(table), .path = "/_local/starflow"};
  const auto is_missing = [](const Reply& reply) {
    return reply.status == 404 && reply.body.find("missing") != std::string::npos;
  };
  Reply reply = server.call(request, is_missing);
  if (!reply.ok()) {
    server.call({.method = "PUT",
                 .database = request.database,
                 .path = request.path,
                 .body = to_json(Document{{"identity", new_ulid(0)}})},
                [](const Reply& failure) { return failure.status == 409; });
    reply = server.call(request);
  }
  const json::value stored = parse_reply(reply.body);
  return std::string(stored.is_object() ? string_at(stored.get_object(), "identity") : "");
}

}  // namespace

Changes read_changes(Server& server, Table table, const std::string& after, std::size_t limit) {
  const std::string identity = identity_of(server, table) + ' ';
  if (!after.empty() && !after.starts_with(identity)) return {.is_foreign = true};
  std::string seq = after.empty() ? "0" : after.substr(identity.size());
  // Most of the own database is of other tables, so only its ids are read, and the `seq` of none but the
  // last.
  const std::string detail = is_own(table) ? fmt::format("seq_interval={}", limit) : "include_docs=true";
  const Request request{.database = server.database(table),
                        .path = fmt::format("/_changes?limit={}&{}&since={}", limit, detail, seq),
                        .body = "{}"};
  const std::string prefix = stored_id(table, "");
  Changes changes;
  std::vector<std::string> to_read;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  const auto take = [&](Row& row) {
    ++rows;
    const std::string id(string_at(row.value, "id"));
    if (is_own(table)) {
      if (id.starts_with(prefix)) to_read.push_back(id.substr(prefix.size()));
      return true;
    }
    seq = string_at(row.value, "seq");
    auto* stored = flag_at(row.value, "deleted") ? nullptr : row.value["doc"].if_object();
    if (is_record_id(table, id))
      changes.records.push_back(stored == nullptr ? Record{id} : decode(table, std::move(*stored), true));
    return (bytes += row.bytes) < kPageBytes;
  };
  Document frame;
  stream_rows(server, request, take, nullptr, &frame);
  auto stored = read_records(server, table, to_read);
  for (std::size_t i = 0; i < to_read.size(); ++i)
    changes.records.push_back(std::move(stored[i]).value_or(Record{to_read[i]}));
  if (frame.contains("last_seq")) seq = string_at(frame, "last_seq");
  changes.next = identity + seq;
  // "pending" is only an estimate, so the end is a reply that has run out of rows.
  if (frame.empty() || rows >= limit) changes.left = std::max<std::int64_t>(integer_at(frame, "pending"), 1);
  return changes;
}

}  // namespace starflow::couchdb
