#include "backends/sqlite/table_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "backends/sqlite/changes.hpp"
#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

/// SQLite takes rows of up to 1,000,000,000 bytes, and the keys repeat parts of the body.
constexpr std::size_t kLargestBody = 400'000'000;
/// A statement opens every index of its table, so new rows go in several at a time.
constexpr std::size_t kRowsTogether = 16;
constexpr std::size_t kBytesTogether = std::size_t{256} << 10U;

struct TableSql {
  std::string exists, find, insert, insert_together, update, remove;
};

// With OR IGNORE a statement cannot abort halfway, so SQLite keeps no journal for it.
TableSql make_table_sql(std::string_view name) {
  const std::string row = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  TableSql sql{
      .exists = fmt::format("SELECT 1 FROM {} WHERE key = ? AND id = ?", name),
      .find = fmt::format("SELECT seq, trace, counts FROM {} WHERE key = ? AND id = ? AND rev = ?", name),
      .insert = fmt::format("INSERT OR IGNORE INTO {} VALUES{}", name, row),
      .update =
          fmt::format("UPDATE OR IGNORE {} SET rev = ?4, dataset = ?5, dtype = ?6, actor = ?7, type = ?8, "
                      "trace = ?9, link_key = ?10, link = ?11, at = ?12, counts = ?13, body = ?14 "
                      "WHERE seq = ?1",
                      name),
      .remove = fmt::format("DELETE FROM {} WHERE seq = ?", name)};
  sql.insert_together = sql.insert;
  for (std::size_t rows = 1; rows < kRowsTogether; ++rows) sql.insert_together += "," + row;
  return sql;
}

const TableSql& sql_for(Table table) {
  static const auto all = [] {
    std::array<TableSql, kTableCountWithOld> tables;
    for (std::size_t index = 0; index < kTableCountWithOld; ++index)
      tables.at(index) = make_table_sql(table_name(static_cast<Table>(index)));
    return tables;
  }();
  return all.at(static_cast<std::size_t>(table));
}

/// With `seq` in it, a record that is deleted and inserted again does not get its old revisions back.
std::string next_revision(std::string_view previous, std::int64_t seq, std::string_view body) {
  std::uint64_t generation = 0;
  std::from_chars(previous.data(), previous.data() + previous.size(), generation);
  const std::uint64_t hash =
      std::hash<std::string_view>{}(body) ^ (static_cast<std::uint64_t>(seq) * 0x9E3779B97F4A7C15ULL);
  return fmt::format(FMT_COMPILE("{}-{:016x}"), generation + 1, hash);
}

struct TableRow {
  Statement& bind_to(Statement& statement) const {
    return statement.then(seq, key, Bytes(id), Bytes(packed_rev), Bytes(dataset), Bytes(dtype), Bytes(actor),
                          Bytes(type), Bytes(trace), hashed_link, Bytes(link), keys.at,
                          Bytes{counts, counts.empty()}, Bytes{body, body.starts_with('{')});
  }

  std::int64_t seq = 0;
  std::int64_t key = 0;
  std::int64_t hashed_link = 0;
  PackedText id;
  PackedText trace;
  PackedText link;
  PackedText packed_rev;
  PackedText dataset;
  PackedText dtype;
  PackedText actor;
  PackedText type;
  std::string rev;
  Keys keys;
  std::string counts;
  std::string body;
};

class TableWriter {
 public:
  TableWriter(Connection& connection, Ledger& ledger, Table table)
      : connection_(connection),
        ledger_(ledger),
        table_(table),
        sql_(sql_for(table)),
        sequence_(ledger.sequence(table_name(table))),
        exists_(connection.prepare(sql_.exists)),
        find_(connection.prepare(sql_.find)),
        update_(connection.prepare(sql_.update)) {}

  Written apply(const Write& write) {
    const bool inserts = write.rev.empty() && write.body != nullptr;
    if (!inserts || waiting_ == kRowsTogether || waiting_bytes_ > kBytesTogether) flush();
    TableRow& row = rows_.at(waiting_);
    row.id.assign(write.id);
    row.key = id_key(table_, write.id);
    if (inserts && is_taken(row)) return {.status = Written::Status::conflict};
    if (row.body.capacity() > kBytesTogether) std::string().swap(row.body);
    row.body.clear();
    if (write.body != nullptr && encode(row, *write.body) > kLargestBody) {
      return {.status = Written::Status::refused,
              .message = fmt::format("SQLite stores at most {} bytes in a record", kLargestBody)};
    }
    return inserts ? insert(row, write) : replace(row, write);
  }

  /// Inserts the new rows that wait.
  void flush() {
    if (waiting_ == kRowsTogether) {
      auto statement = connection_.prepare(sql_.insert_together);
      for (const auto& row : rows_) row.bind_to(statement);
      statement.run();
    } else if (waiting_ > 0) {
      auto statement = connection_.prepare(sql_.insert);
      for (const auto& row : std::span(rows_).first(waiting_)) row.bind_to(statement.with()).run();
    }
    waiting_ = waiting_bytes_ = 0;
  }

 private:
  /// Returns about its size as JSON text.
  std::size_t encode(TableRow& row, const Document& body) const {
    row.keys = keys_of(table_, body);
    const std::string_view link = row.keys.links.empty() ? "" : row.keys.links.front();
    row.trace.assign(row.keys.trace);
    row.link.assign(link);
    row.hashed_link = link_key(link);
    if (has_packed_bodies(table_))
      return pack_body(row.body, body, {row.id.bytes(), row.trace.bytes(), row.link.bytes()});
    append_json(row.body, body);
    return row.body.size();
  }

  bool is_taken(const TableRow& row) {
    const auto is_same = [&](const TableRow& other) {
      return other.key == row.key && other.id.bytes() == row.id.bytes();
    };
    const bool stored = exists_.with(row.key, Bytes(row.id)).next_row();
    exists_.with();
    return stored || std::ranges::any_of(std::span(rows_).first(waiting_), is_same);
  }

  Written insert(TableRow& row, const Write& write) {
    row.seq = ++sequence_.last;
    describe(row, write);
    ++waiting_;
    waiting_bytes_ += row.body.size();
    return {.rev = row.rev, .id_reused = sequence_.must_save || sequence_.was_saved};
  }

  Written replace(TableRow& row, const Write& write) {
    row.packed_rev.assign(write.rev);
    if (!find_.with(row.key, Bytes(row.id), Bytes(row.packed_rev)).next_row())
      return {.status = Written::Status::conflict};
    row.seq = find_.integer(0);
    if (const auto counts = find_.text(2); !counts.empty())
      add_counts(unpacked(find_.text(1)), unpack_body(counts), -1);
    find_.with();
    if (table_ == Table::documents)
      connection_.prepare("DELETE FROM more_links WHERE seq = ?").with(row.seq).run();
    if (is_followed(table_)) note_rewrite(connection_, table_, row.seq, write);
    if (write.body == nullptr) {
      connection_.prepare(sql_.remove).with(row.seq).run();
      sequence_.must_save = true;
      return {.rev = next_revision(write.rev, row.seq, {})};
    }
    describe(row, write);
    row.bind_to(update_.with()).run();
    return {.rev = row.rev};
  }

  /// Fills in what follows from the body, and adds its counts to the sums.
  void describe(TableRow& row, const Write& write) {
    row.rev = next_revision(write.rev, row.seq, row.body);
    const Keys& keys = row.keys;
    row.packed_rev.assign(row.rev);
    row.dataset.assign(keys.dataset);
    row.dtype.assign(keys.dtype);
    row.actor.assign(keys.parents[0].empty() ? keys.actor : parent_key(keys.parents[0]));
    row.type.assign(!keys.parents[1].empty() ? parent_key(keys.parents[1])
                    : keys.list.empty()      ? keys.type
                                             : keys.list);
    for (std::size_t more = 1; more < row.keys.links.size(); ++more)
      connection_.prepare("INSERT INTO more_links VALUES(?, packed(?))")
          .with(row.seq, row.keys.links[more])
          .run();
    row.counts.clear();
    if (!is_tallied(table_) || row.keys.trace.empty()) return;
    const Document& counts = object_at(*write.body, "counts");
    pack_body(row.counts, counts);
    add_counts(row.keys.trace, counts, 1);
  }

  void add_counts(std::string_view trace, const Document& counts, std::int64_t sign) {
    Ledger::Sums& sums = ledger_.sums_of(trace);
    for (const auto& count : counts) {
      const std::string_view name = count.key();
      const std::int64_t change = sign * integer_at(counts, name);
      name.starts_with('@') ? ledger_.sums_of(std::string(trace).append(name)).add(kAccountSum, change)
                            : sums.add(name, change);
    }
  }

  Connection& connection_;
  Ledger& ledger_;
  Table table_;
  const TableSql& sql_;
  Ledger::Sequence& sequence_;
  Statement exists_;
  Statement find_;
  Statement update_;
  /// The first `waiting_` are new rows that are not inserted yet.
  std::array<TableRow, kRowsTogether> rows_;
  std::size_t waiting_ = 0;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace

std::vector<Written> write_rows(Connection& connection, Ledger& ledger, Table table,
                                std::span<const Write> writes) {
  std::vector<Written> results;
  results.reserve(writes.size());
  TableWriter writer(connection, ledger, table);
  for (const auto& write : writes) results.push_back(writer.apply(write));
  writer.flush();
  return results;
}

}  // namespace starflow::sqlite
