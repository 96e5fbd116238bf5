#include "search/index_file.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "ports/log.hpp"
#include "search/tokens.hpp"

namespace starflow::search {
namespace {

// Raise it with any change to what is indexed, or how. The file is then made anew.
constexpr std::int64_t kIndexVersion = 2;
constexpr std::int64_t kIndexApplicationId = 0x53464C49;  // "SFLI"

// A node is a document if it has `bytes`. Else it is only the end of a relation, or the subject of a
// sighting, which tells its `key` and no id. Numbers depend on how the file was filled, so no answer is in
// their order.
constexpr std::string_view kIndexTables = R"(
  CREATE TABLE cursors(name TEXT PRIMARY KEY, cursor TEXT) WITHOUT ROWID;
  CREATE TABLE nodes(n INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER, id TEXT, bytes INTEGER, dtype TEXT, dataset TEXT,
                     first_seen INTEGER, own_first INTEGER, own_last INTEGER,
                     first_at INTEGER, first_record TEXT, first_by TEXT, later TEXT);
  CREATE INDEX nodes_by_key ON nodes(key);
  CREATE INDEX nodes_by_age ON nodes(first_seen, key) WHERE bytes > 0;
  CREATE INDEX nodes_gone ON nodes(n) WHERE bytes = 0 AND (first_record <> '' OR later <> '');
  CREATE VIRTUAL TABLE words USING fts5(terms, sighted, tokenize = starflow, columnsize = 0);
  INSERT INTO words(words, rank) VALUES('hashsize', 16777216);
  INSERT INTO words(words, rank) VALUES('automerge', 8);
  CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
  CREATE TABLE facts(n INTEGER, field INTEGER, value, PRIMARY KEY(n, field, value)) WITHOUT ROWID;
  CREATE INDEX facts_by_value ON facts(field, value);
  CREATE TABLE edges(n INTEGER, other_key INTEGER, relation INTEGER, outward INTEGER, other INTEGER, predicate TEXT,
                     PRIMARY KEY(n, other_key, relation, outward)) WITHOUT ROWID;
  CREATE TABLE ends(relation INTEGER, source INTEGER, target INTEGER, PRIMARY KEY(relation, target)) WITHOUT ROWID;
  CREATE TABLE view_rows(n INTEGER, view INTEGER, key TEXT, id TEXT, shown TEXT, value TEXT);
  CREATE INDEX view_rows_by_key ON view_rows(view, key, id);
  CREATE INDEX view_rows_by_node ON view_rows(n);
  CREATE TABLE totals(dataset TEXT, dtype TEXT, count INTEGER, PRIMARY KEY(dataset, dtype)) WITHOUT ROWID;
)";

ino_t inode_of(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

// Its log would pass for that of the next file of the name.
void remove_with_log(const std::filesystem::path& path) {
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path.string() + suffix);
}

// Keeps other processes from making or deleting the file meanwhile.
void under_lock(const std::filesystem::path& path, const std::function<void()>& work) {
  try {
    const auto folder = path.parent_path() / "locks";
    std::filesystem::create_directories(folder);
    sqlite::FileLock lock(folder / path.stem());
    if (!lock.try_lock_until(sqlite::deadline_in(sqlite::kLockWait)))
      throw Unavailable("another process is making the search index");
    work();
  } catch (const std::system_error& error) {
    throw Unavailable(
        fmt::format("the search index {} cannot be written: {}. Name a writable folder with --data",
                    path.string(), error.code().message()));
  }
}

}  // namespace

IndexFile::IndexFile(std::filesystem::path path) : path_(std::move(path)), readers_(path_, add_tokenizer) {
  under_lock(path_, [&] {
    if (inode_of(path_) != 0 && open()) return;
    writer_.reset();
    remove_with_log(path_);
    sqlite::Connection fresh(path_);
    add_tokenizer(fresh);
    fresh.run_script(fmt::format(
        "PRAGMA journal_mode = WAL; BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
        kIndexTables, kIndexApplicationId, kIndexVersion));
    if (!open()) throw Unavailable(fmt::format("the search index {} cannot be made", path_.string()));
  });
}

bool IndexFile::open() {
  try {
    writer_ = std::make_unique<sqlite::Connection>(path_);
    inode_ = inode_of(path_);
    if (writer_->integer("PRAGMA application_id") != kIndexApplicationId ||
        writer_->integer("PRAGMA user_version") != kIndexVersion)
      return false;
    add_tokenizer(*writer_);
    // A power cut may cost it its last commits, which it then reads again.
    writer_->run_script(
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -24576; PRAGMA wal_autocheckpoint = 16000; "
        "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY");
    // Others' writes are waited for in short spells, so that a caller can give up.
    sqlite3_busy_timeout(writer_->handle(), 100);
    return true;
  } catch (const sqlite::Failure& failure) {
    if (!is_damage(failure)) throw;
    log::warning(fmt::format("the search index {} is damaged, and is made anew", path_.string()));
    return false;
  }
}

bool IndexFile::is_in_place() const { return inode_of(path_) == inode_; }

void IndexFile::discard() {
  under_lock(path_, [&] {
    if (is_in_place()) remove_with_log(path_);
  });
}

bool is_damage(const sqlite::Failure& failure) {
  return failure.code == SQLITE_CORRUPT || failure.code == SQLITE_NOTADB;
}

}  // namespace starflow::search
