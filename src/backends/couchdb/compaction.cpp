#include "backends/couchdb/compaction.hpp"

#include <fmt/core.h>

#include <array>
#include <thread>

#include "backends/couchdb/reads.hpp"
#include "backends/couchdb/views.hpp"
#include "model/json.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::array kOneOfEachDatabase = {Table::steps, Table::events, Table::documents};
// The most that one request may purge, by default.
constexpr std::size_t kPurgedAtATime = 100;
constexpr auto kLongestCompaction = std::chrono::hours(1);

Document read_json(Server& server, const std::string& database, const std::string& path = "") {
  return parse_object(server.call({.database = database, .path = path}).body);
}

void command(Server& server, const std::string& database, const std::string& path,
             const Document& body = {}) {
  const Reply reply =
      server.call({.method = "POST", .database = database, .path = path, .body = to_json(body)},
                  [](const Reply& failure) { return failure.denied() || is_too_large(failure); });
  if (reply.ok()) return;
  if (reply.denied() || body.size() < 2) {
    throw Unavailable(fmt::format("CouchDB refuses {}{} ({}); compaction needs a server admin", database,
                                  path, reply.describe()));
  }
  const auto* middle = body.begin() + body.size() / 2;
  command(server, database, path, Document(body.begin(), middle));
  command(server, database, path, Document(middle, body.end()));
}

std::uint64_t size_of_files(Server& server) {
  std::int64_t bytes = 0;
  for (const Table table : kOneOfEachDatabase)
    bytes += integer_at(object_at(read_json(server, server.database(table)), "sizes"), "file");
  return static_cast<std::uint64_t>(bytes);
}

// To purge a tombstone that has been written over does nothing, so servers may go on meanwhile.
void purge_tombstones(Server& server, const std::string& database) {
  // Bounded by what is there now, however fast the servers add more.
  const Document counts = read_json(server, database);
  std::int64_t unread = integer_at(counts, "doc_count") + integer_at(counts, "doc_del_count");
  for (std::string since = "0"; unread > 0 && integer_at(counts, "doc_del_count") > 0; unread -= 1000) {
    const Document changes =
        read_json(server, database, "/_changes?limit=1000&since=" + percent_encoded(since));
    Document revisions;
    const auto purge = [&] {
      if (!revisions.empty()) command(server, database, "/_purge", std::exchange(revisions, {}));
    };
    for (const auto& value : array_at(changes, "results")) {
      const Document& change = value.as_object();
      if (!flag_at(change, "deleted")) continue;
      revisions[string_at(change, "id")].emplace_array().push_back(change.at("changes").at(0).at("rev"));
      if (revisions.size() == kPurgedAtATime) purge();
    }
    purge();
    since = string_at(changes, "last_seq");
  }
}

void await_compaction(Server& server, const std::string& database) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestCompaction;
  do {
    if (std::chrono::steady_clock::now() > deadline)
      throw Unavailable(fmt::format("CouchDB is still compacting {}, and goes on by itself", database));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  } while (flag_at(read_json(server, database), "compact_running"));
}

}  // namespace

Compaction compact(Server& server) {
  const std::uint64_t before = size_of_files(server);
  for (const Table table : kOneOfEachDatabase) {
    const std::string& database = server.database(table);
    if (table != Table::documents) purge_tombstones(server, database);
    // CouchDB keeps a note of each purge until the views have seen it.
    if (is_own(table)) read_tallies(server, std::array{std::string("none")});
    command(server, database, "/_compact");
    if (is_own(table))
      command(server, database, "/_compact" + own_design().path.substr(own_design().path.rfind('/')));
    await_compaction(server, database);
  }
  return {before, size_of_files(server)};
}

}  // namespace starflow::couchdb
