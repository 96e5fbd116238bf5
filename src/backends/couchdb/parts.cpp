#include "backends/couchdb/parts.hpp"

#include <fmt/core.h>

#include "backends/couchdb/rows.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/clock.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kSmallestPart = 256;
constexpr Millis kLongestWrite = 3'600'000;
constexpr std::size_t kPartsAtATime = 1000;

std::string part_path(std::string_view set, std::int64_t number, std::string_view owner) {
  return "/" + percent_encoded(fmt::format("parts/{}/{}/{}", set, number, owner));
}

bool is_missing(const Reply& reply) { return reply.status == 404 && reply.error().starts_with("not_found"); }

bool is_named_by_its_record(Server& server, std::string_view part_id) {
  take_until(part_id, '/');
  const std::string_view set = take_until(part_id, '/');
  take_until(part_id, '/');
  const Reply owner = server.call(
      {.database = server.database(Table::steps), .path = "/" + percent_encoded(part_id)}, is_missing);
  return owner.ok() && string_at(object_at(parse_object(owner.body), "parts"), "set") == set;
}

}  // namespace

std::string store_parts(Server& server, Table table, const Write& write) {
  const std::string text = to_json(*write.body);
  const std::string packed = packed_text(text);
  const std::string set = new_ulid(SystemClock().now());
  std::int64_t count = 0;
  std::size_t size = packed.size();
  for (std::string_view rest = packed; !rest.empty();) {
    const std::string_view piece = rest.substr(0, size);
    const Request request{.method = "PUT",
                          .database = server.database(table),
                          .path = part_path(set, count, stored_id(table, write.id)),
                          .body = fmt::format(R"({{"zlib":"{}"}})", piece),
                          .is_write = true};
    if (const Reply reply = server.call(request, is_too_large); reply.ok()) {
      rest.remove_prefix(piece.size());
      ++count;
    } else if (size = piece.size() / 2; size < kSmallestPart) {
      server.fail(request, reply);
    }
  }
  return encode_in_parts(table, write,
                         {{"size", text.size()}, {"parts", Document{{"set", set}, {"count", count}}}});
}

void fetch_parts(Server& server, Table table, Document& stored) {
  if (!is_own(table) || !stored.contains("parts")) return;
  const Document& parts = object_at(stored, "parts");
  std::string packed;
  for (std::int64_t number = 0; number < integer_at(parts, "count"); ++number) {
    const Reply part =
        server.call({.database = server.database(table),
                     .path = part_path(string_at(parts, "set"), number, string_at(stored, "_id"))},
                    is_missing);
    if (!part.ok())
      throw Unavailable(
          fmt::format("the record {} in CouchDB lacks a part", printable(string_at(stored, "_id"))));
    packed += string_at(parse_object(part.body), "zlib");
  }
  stored["zlib"] = packed;
}

void drop_unused_parts(Server& server) {
  const std::string& database = server.database(Table::steps);
  // A set's name starts with its time.
  Document range{{"start_key", "parts/"},
                 {"end_key", "parts/" + new_ulid(SystemClock().now() - kLongestWrite)},
                 {"limit", kPartsAtATime}};
  for (bool more = true; more;) {
    std::vector<Document> rows;
    stream_rows(server, {.database = database, .path = "/_all_docs", .body = to_json(range)},
                [&](Row& row) { return rows.push_back(std::move(row.value)), true; });
    for (const Document& row : rows) {
      range["start_key"] = string_at(row, "id");
      if (is_named_by_its_record(server, string_at(row, "id"))) continue;
      server.call({.method = "DELETE",
                   .database = database,
                   .path = fmt::format("/{}?rev={}", percent_encoded(string_at(row, "id")),
                                       string_at(object_at(row, "value"), "rev"))},
                  [](const Reply& reply) { return reply.status == 409 || is_missing(reply); });
    }
    more = rows.size() == kPartsAtATime;
  }
}

}  // namespace starflow::couchdb
