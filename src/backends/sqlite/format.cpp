#include "backends/sqlite/format.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "backends/sqlite/ledger.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::int64_t kApplicationId = 0x53464C57;  // "SFLW"
constexpr std::int64_t kFormatVersion = 2;

// An absent key is empty, and costs one byte. The body comes last, so that reading a key never walks it.
// `type` also holds the list that an own record is on. With parents, `actor` and `type` hold their keys.
// A document has those keys and `link_key` in the postings instead.
// `key` and `link_key` are those of index_keys.hpp. The writer, not an index, keeps ids unique.
// `counts` and `body` are as packed_body.hpp has them, and the other texts as packed_text.hpp has.
constexpr std::string_view kRecordTable = R"(
  CREATE TABLE {0}(seq INTEGER PRIMARY KEY, key INTEGER, id TEXT, rev TEXT, dataset TEXT, dtype TEXT, actor TEXT,
                   type TEXT, trace TEXT, link_key INTEGER, link TEXT, at INTEGER, counts TEXT, body TEXT);
  CREATE INDEX {0}_by_id ON {0}(key);
)";

// Every index ends in seq by itself, so the entries of one key are in paging order and new ones append.
constexpr std::string_view kIndexesAndOtherTables = R"(
  CREATE INDEX events_by_time ON events(at);
  CREATE INDEX events_by_actor ON events(actor, at) WHERE actor <> '';
  CREATE INDEX events_by_type ON events(type, at) WHERE type <> '';
  CREATE INDEX events_by_actor_and_type ON events(actor, type, at) WHERE actor <> '' AND type <> '';
  CREATE INDEX events_by_trace ON events(trace, at) WHERE trace <> '';
  CREATE INDEX steps_by_link ON steps(link_key) WHERE link <> '';
  CREATE INDEX traces_by_time ON traces(at);
  CREATE INDEX traces_by_link ON traces(link_key, at) WHERE link <> '';
  CREATE INDEX schedules_by_time ON schedules(at);
  CREATE INDEX dead_letters_by_time ON dead_letters(at);

  CREATE TABLE messages(seq INTEGER PRIMARY KEY, queue TEXT, body TEXT);
  CREATE INDEX messages_by_queue ON messages(queue);
  CREATE TABLE queues(name TEXT PRIMARY KEY, size INTEGER) WITHOUT ROWID;
  CREATE TABLE sequences(name TEXT PRIMARY KEY, last INTEGER) WITHOUT ROWID;
  CREATE TABLE probe(seq INTEGER PRIMARY KEY, filler BLOB);
)";

// See postings.hpp, embedded_bus.hpp and changes.hpp.
constexpr std::string_view kSinceFormat2 = R"(
  CREATE TABLE postings(key INTEGER, block INTEGER, bits INTEGER, PRIMARY KEY(key, block)) WITHOUT ROWID;
  ALTER TABLE messages ADD count INTEGER DEFAULT 1;
  ALTER TABLE messages ADD waiting INTEGER DEFAULT 1;
  CREATE INDEX intents_by_time ON intents(at);
  CREATE INDEX steps_by_type ON steps(type, at) WHERE type <> '';
  CREATE INDEX traces_by_type ON traces(type, at) WHERE type <> '';
  CREATE INDEX marks_by_type ON marks(type, at) WHERE type <> '';
  CREATE INDEX operations_by_type ON operations(type, at) WHERE type <> '';
  CREATE INDEX history_by_time ON history(at);
  CREATE INDEX history_by_link ON history(link_key, at) WHERE link <> '';
  CREATE INDEX shelf_by_link ON shelf(link_key) WHERE link <> '';
  CREATE TABLE tallies(trace TEXT PRIMARY KEY, sums TEXT) WITHOUT ROWID;
  CREATE TABLE documents_rewrites(number INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER UNIQUE, id TEXT, rev TEXT);
  CREATE TABLE sightings_rewrites(number INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER UNIQUE, id TEXT, rev TEXT);
)";

constexpr std::string_view kProvenanceIndexes = R"(
  CREATE INDEX {0}_by_actor ON {0}(actor) WHERE actor <> '';
  CREATE INDEX {0}_by_type ON {0}(type) WHERE type <> '';
  CREATE INDEX {0}_by_trace ON {0}(trace) WHERE trace <> '';
)";

std::string since_format_2() {
  std::string script(kSinceFormat2);
  for (const Table table : {Table::origins, Table::shelf, Table::history})
    script += fmt::format(kProvenanceIndexes, table_name(table));
  return script;
}

void lay_out(Connection& connection) {
  std::string script = "BEGIN IMMEDIATE;";
  for (std::size_t table = 0; table < kTableCount; ++table) {
    script += fmt::format(kRecordTable, table_name(static_cast<Table>(table)));
  }
  script += kIndexesAndOtherTables;
  script += since_format_2();
  script += fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT;", kApplicationId,
                        kFormatVersion);
  connection.run_script(script);
}

void keep_log(Connection& connection, const std::filesystem::path& file) {
  auto mode = connection.prepare("PRAGMA journal_mode = WAL");
  if (mode.next_row() && mode.text(0) == "wal" && !mode.next_row()) return;
  throw UsageError(
      fmt::format("SQLite cannot keep a write-ahead log for {}. Name a folder on a local disk with --data.",
                  file.string()));
}

// With a write-ahead log, the exclusive lock is granted only while no other process has the file open.
void lock_others_out(Connection& connection, const std::filesystem::path& file) {
  sqlite3_busy_timeout(connection.handle(), 2000);
  try {
    connection.run_script("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
  } catch (const Failure& failure) {
    if (failure.code != SQLITE_BUSY) throw;
    throw UsageError(fmt::format(
        "{} is in format 1, and a server or command of the old release is still running on it. Stop that, "
        "and this Starflow will upgrade the store.",
        file.string()));
  }
}

// Format 1 had an index for each key and no dates, and knew only a link that is a plain string.
void index_documents(Connection& connection) {
  for (const std::string_view key : {"dataset", "dtype", "trace", "link"})
    connection.run_script(fmt::format("DROP INDEX documents_by_{}", key));
  PostingChanges postings(connection);
  for (auto rows = connection.prepare("SELECT seq, body FROM documents"); rows.next_row();) {
    const Document body = parse_object(rows.text(1));
    const Keys keys = keys_of(Table::documents, body);
    for (const std::int64_t key : postings_of(keys)) postings.add(key, rows.integer(0));
    connection.prepare("UPDATE documents SET at = ?, link = ? WHERE seq = ?")
        .with(keys.at, keys.links.empty() ? "" : keys.links.front(), rows.integer(0))
        .run();
  }
  postings.flush();
}

// Format 1 had a row for each of a trace's sums.
void gather_sums(Connection& connection) {
  constexpr std::int64_t kRowsAtATime = 10'000;
  Ledger ledger(connection);
  std::int64_t read = 0;
  for (auto rows = connection.prepare("SELECT trace, name, value FROM sums"); rows.next_row();) {
    ledger.sums_of(rows.text(0)).add(rows.text(1), rows.integer(2));
    if (++read % kRowsAtATime == 0) ledger.flush();
  }
  ledger.flush();
  connection.run_script("DROP TABLE sums");
}

// The tables alone, in one transaction. The records follow, and `end_upgrade` after them.
void upgrade_tables(Connection& connection, const std::filesystem::path& file) {
  lock_others_out(connection, file);
  std::string script;
  for (const Table table : {Table::visits, Table::origins, Table::intents, Table::sightings, Table::shelf,
                            Table::history, Table::operations})
    script += fmt::format(kRecordTable, table_name(table));
  connection.run_script(script + since_format_2());
  index_documents(connection);
  gather_sums(connection);
  for (std::size_t table = 0; table < kTableCountWithOld; ++table) {
    connection.run_script(
        fmt::format("UPDATE {} SET id = packed(id), trace = packed(trace), link = packed(link), "
                    "rev = packed(rev), dataset = packed(dataset), dtype = packed(dtype), actor = "
                    "packed(actor), type = packed(type)",
                    table_name(static_cast<Table>(table))));
  }
  connection.run_script(fmt::format(
      "CREATE TABLE upgrading(unused); PRAGMA user_version = {}; PRAGMA locking_mode = NORMAL; COMMIT",
      kFormatVersion));
}

[[noreturn]] void refuse_foreign(const std::filesystem::path& file) {
  throw UsageError(fmt::format(
      "{} is not a Starflow database. Move it away, or name another folder with --data.", file.string()));
}

}  // namespace

StoreState state_of(Connection& connection, const std::filesystem::path& file) {
  std::int64_t application = 0;
  try {
    application = connection.integer("PRAGMA application_id");
  } catch (const Failure& failure) {
    if (failure.code == SQLITE_NOTADB) refuse_foreign(file);
    throw;
  }
  const auto version = connection.integer("PRAGMA user_version");
  if (application == 0 && version == 0 && connection.integer("SELECT count(*) FROM sqlite_schema") == 0)
    return StoreState::absent;
  if (application != kApplicationId || version < 1) refuse_foreign(file);
  if (version > kFormatVersion) {
    throw UsageError(
        fmt::format("{} is in format {}, and this Starflow reads format {}. Upgrade Starflow, or name "
                    "another folder with --data.",
                    file.string(), version, kFormatVersion));
  }
  if (version == 2 && connection.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'postings'") == 0) {
    throw UsageError(
        fmt::format("{} was written by an unreleased build. Export it with that build, and run this one on "
                    "the export with "
                    "another folder for --data.",
                    file.string()));
  }
  return version == kFormatVersion ? StoreState::current : StoreState::outdated;
}

void ensure_format(Connection& connection, const std::filesystem::path& file) {
  const StoreState state = state_of(connection, file);
  // A copy made by VACUUM INTO has lost the mode.
  keep_log(connection, file);
  if (state == StoreState::absent) lay_out(connection);
  if (state == StoreState::outdated) upgrade_tables(connection, file);
}

bool is_upgrading(Connection& connection) {
  return connection.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'upgrading'") > 0;
}

void end_upgrade(Connection& connection) { connection.run_script("DROP TABLE IF EXISTS upgrading"); }

}  // namespace starflow::sqlite
