#include "backends/sqlite/sqlite_store.hpp"

#include "backends/sqlite/changes.hpp"
#include "backends/sqlite/encoded_row.hpp"
#include "backends/sqlite/finding.hpp"
#include "backends/sqlite/format.hpp"
#include "backends/sqlite/listing.hpp"
#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "backends/sqlite/row_finder.hpp"
#include "backends/sqlite/table_writer.hpp"

namespace starflow::sqlite {

std::vector<std::optional<Record>> SqliteStore::get(Table table, std::span<const std::string> ids) {
  std::vector<std::optional<Record>> records;
  if (ids.empty()) return records;
  records.reserve(ids.size());
  database_->read([&](Connection& connection) {
    RowFinder rows(connection, table, kRecordColumns);
    std::size_t bytes = 0;
    for (const auto& id : ids) {
      auto& record = records.emplace_back();
      if (const Statement* row = rows.find(id)) record = read_record(*row, bytes);
    }
  });
  return records;
}

std::size_t SqliteStore::count_fitting(Table table, std::span<const std::string> ids) {
  std::size_t count = 0;
  database_->read([&](Connection& connection) {
    RowFinder rows(connection, table, "id, body");
    for (std::size_t bytes = 0; count < ids.size() && bytes < kPageBytes; ++count) {
      if (const Statement* row = rows.find(ids[count])) bytes += unpacked_size(row->text(1));
    }
  });
  return count;
}

std::vector<std::string> SqliteStore::revisions(Table table, std::span<const std::string> ids) {
  std::vector<std::string> found;
  database_->read([&](Connection& connection) {
    RowFinder rows(connection, table, "id, rev");
    for (const auto& id : ids) {
      const Statement* row = rows.find(id);
      found.push_back(row == nullptr ? "" : unpacked(row->text(1)));
    }
  });
  return found;
}

Preparer SqliteStore::preparer() const {
  return [](Table table, std::string_view id, const Document& body) -> std::string {
    // Encoding asks for room to spare, which the copy does not keep.
    thread_local std::string bytes;
    EncodedRow::encode(bytes, table, id, body);
    return bytes;
  };
}

std::vector<Written> SqliteStore::put(Table table, std::span<const Write> writes) {
  std::vector<Written> results;
  if (writes.empty()) return results;
  database_->write([&](Connection& connection, Ledger& ledger) {
    results = write_rows(connection, ledger, table, writes);
  });
  return results;
}

Page SqliteStore::list(const Query& query) {
  const auto after = start_of(query);
  Page page;
  database_->read_with_ledger([&](Connection& connection) { page = read_page(connection, query, after); });
  return page;
}

void SqliteStore::find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) {
  find_ids(*database_, table, by, keys, visit);
}

std::vector<std::string> SqliteStore::lists(Table table) {
  std::vector<std::string> names;
  database_->read([&](Connection& connection) { names = read_lists(connection, table); });
  return names;
}

Changes SqliteStore::changes(Table table, const std::string& after, std::size_t limit) {
  Changes changes;
  database_->read_committed(
      [&](Connection& connection) { changes = read_changes(connection, table, after, limit); });
  return changes;
}

Compaction SqliteStore::compact() {
  database_->write([](Connection& connection, Ledger& /*ledger*/) { forget_rewrites(connection); });
  return database_->compact();
}

std::vector<Counts> SqliteStore::tally(std::span<const std::string> traces) {
  std::vector<Counts> tallies;
  if (traces.empty()) return tallies;
  database_->read_with_ledger([&](Connection& connection) {
    for (const auto& trace : traces) tallies.push_back(read_tally(connection, trace));
  });
  return tallies;
}

bool SqliteStore::outdated() {
  bool upgrading = false;
  database_->read([&](Connection& connection) { upgrading = is_upgrading(connection); });
  return upgrading;
}

void SqliteStore::upgrade(const std::function<void()>& rewrite) {
  rewrite();
  database_->write([](Connection& connection, Ledger& /*ledger*/) { end_upgrade(connection); });
}

void SqliteStore::transaction(const std::function<void()>& work) {
  if (atomic_) {
    database_->transaction(work);
  } else {
    work();
  }
}

}  // namespace starflow::sqlite
