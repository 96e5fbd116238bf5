#include "backends/sqlite/table_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "backends/sqlite/changes.hpp"
#include "backends/sqlite/encoded_row.hpp"
#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/map_to.hpp"
#include "model/text.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

/// SQLite takes rows of up to 1,000,000,000 bytes, and the keys repeat parts of the body.
constexpr std::size_t kLargestBody = 400'000'000;
/// A statement opens every index of its table, so new rows go in several at a time.
constexpr std::size_t kRowsTogether = 16;
constexpr std::size_t kBytesTogether = std::size_t{256} << 10U;

struct Column {
  std::string_view name;
  EncodedRow::Part part;
};

// Beside those that all have. To bind a value costs about as much as to store it, so the others are left
// NULL.
std::vector<Column> columns_of(Table table) {
  std::vector<Column> columns{
      {"trace", EncodedRow::trace}, {"link", EncodedRow::link}, {"body", EncodedRow::body}};
  if (table == Table::documents) {
    columns.insert(columns.end(), {{"dataset", EncodedRow::dataset}, {"dtype", EncodedRow::dtype}});
  } else {
    columns.push_back({"type", EncodedRow::type});
  }
  if (table == Table::events || holds_provenance(table)) columns.push_back({"actor", EncodedRow::actor});
  if (is_tallied(table)) columns.push_back({"counts", EncodedRow::counts});
  return columns;
}

struct TableSql {
  std::vector<Column> columns;
  std::string exists, find, find_at, insert, insert_together, update, remove;
};

// With OR IGNORE a statement cannot abort halfway, so SQLite keeps no journal for it.
TableSql make_table_sql(Table table) {
  const std::string_view name = table_name(table);
  const auto columns = columns_of(table);
  const std::string changing = "rev, link_key, at, " + join(map_to(columns, &Column::name));
  const std::string values = "?, ?, ?, " + join(std::vector<std::string_view>(columns.size(), "?"));
  const std::string row = fmt::format("({}, ?, ?, ?)", values);
  const std::string found = fmt::format("SELECT id, trace, link, {}, seq FROM {}",
                                        table == Table::documents ? "body" : "counts", name);
  TableSql sql{
      .columns = columns,
      .exists = fmt::format("SELECT 1 FROM {} WHERE key = ? AND id = ?", name),
      .find = found + " WHERE key = ? AND id = ? AND rev = ?",
      .find_at = found + " WHERE seq = ? AND id = ? AND rev = ?",
      .insert = fmt::format("INSERT OR IGNORE INTO {}({}, seq, key, id) VALUES{}", name, changing, row),
      .update = fmt::format("UPDATE OR IGNORE {} SET ({}) = ({}) WHERE seq = ?", name, changing, values),
      .remove = fmt::format("DELETE FROM {} WHERE seq = ?", name)};
  sql.insert_together = sql.insert;
  for (std::size_t rows = 1; rows < kRowsTogether; ++rows) sql.insert_together += "," + row;
  return sql;
}

const TableSql& sql_for(Table table) {
  static const auto all = [] {
    std::array<TableSql, kTableCountWithOld> tables;
    for (std::size_t index = 0; index < kTableCountWithOld; ++index)
      tables.at(index) = make_table_sql(static_cast<Table>(index));
    return tables;
  }();
  return all.at(static_cast<std::size_t>(table));
}

/// A revision's digits are its row's `seq`, and then a few of a hash of its body. So a write finds its row
/// with no index, and a record that is deleted and inserted again does not get its old revisions back.
constexpr unsigned kHashBits = 28;

std::string next_revision(std::string_view previous, std::int64_t seq, std::uint64_t hash) {
  std::uint64_t generation = 0;
  std::from_chars(previous.data(), previous.data() + previous.size(), generation);
  const std::uint64_t digits =
      __builtin_bswap64(static_cast<std::uint64_t>(seq) << kHashBits | hash >> (64 - kHashBits));
  std::string revision = std::to_string(generation + 1).append(1, '-');
  append_hex(revision, {reinterpret_cast<const char*>(&digits), sizeof digits});
  return revision;
}

/// Only a guess, since format 1 made its revisions otherwise.
std::int64_t seq_told_by(std::string_view revision) {
  std::uint64_t digits = 0;
  std::from_chars(revision.data() + (revision.find('-') + 1), revision.data() + revision.size(), digits, 16);
  return static_cast<std::int64_t>(digits >> kHashBits);
}

struct TableRow {
  Statement& bind_update(Statement& statement, const TableSql& sql) const {
    statement.then(Bytes(rev), encoded.head.link_key, encoded.head.at);
    for (const Column& column : sql.columns) statement.then(encoded[column.part]);
    return statement.then(seq);
  }
  Statement& bind_insert(Statement& statement, const TableSql& sql) const {
    return bind_update(statement, sql).then(encoded.head.key, encoded[EncodedRow::id]);
  }

  std::int64_t seq = 0;
  PackedText rev;
  EncodedRow encoded;
  /// Unless the write came prepared.
  std::string bytes;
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
        find_at_(connection.prepare(sql_.find_at)),
        update_(connection.prepare(sql_.update)) {}

  Written apply(const Write& write) {
    const bool inserts = write.rev.empty() && write.body != nullptr;
    if (!inserts || waiting_ == kRowsTogether || waiting_bytes_ > kBytesTogether) flush();
    if (write.body == nullptr) return remove(write);
    TableRow& row = rows_.at(waiting_);
    if (row.bytes.capacity() > kBytesTogether) std::string().swap(row.bytes);
    if (write.prepared.empty()) EncodedRow::encode(row.bytes, table_, write.id, *write.body);
    row.encoded = EncodedRow(write.prepared.empty() ? row.bytes : write.prepared);
    if (row.encoded.head.text_size > kLargestBody) {
      return {.status = Written::Status::refused,
              .message = fmt::format("SQLite stores at most {} bytes in a record", kLargestBody)};
    }
    return inserts ? insert(row, write) : replace(row, write);
  }

  /// Inserts the new rows that wait.
  void flush() {
    if (waiting_ == kRowsTogether) {
      auto statement = connection_.prepare(sql_.insert_together);
      for (const auto& row : rows_) row.bind_insert(statement, sql_);
      statement.run();
    } else if (waiting_ > 0) {
      auto statement = connection_.prepare(sql_.insert);
      for (const auto& row : std::span(rows_).first(waiting_)) row.bind_insert(statement.with(), sql_).run();
    }
    waiting_ = waiting_bytes_ = 0;
  }

 private:
  bool is_taken(const EncodedRow& row) {
    const auto is_same = [&](const TableRow& other) {
      return other.encoded.head.key == row.head.key &&
             other.encoded[EncodedRow::id].bytes == row[EncodedRow::id].bytes;
    };
    const bool stored = exists_.with(row.head.key, row[EncodedRow::id]).next_row();
    exists_.with();
    return stored || std::ranges::any_of(std::span(rows_).first(waiting_), is_same);
  }

  Written insert(TableRow& row, const Write& write) {
    if (is_taken(row.encoded)) return {.status = Written::Status::conflict};
    row.seq = ++sequence_.last;
    ++waiting_;
    waiting_bytes_ += row.encoded.head.text_size;
    const bool follows_its_link = !last_id_.empty() && row.encoded[EncodedRow::link].bytes == last_id_;
    if (table_ == Table::documents) last_id_ = row.encoded[EncodedRow::id].bytes;
    return {.rev = enter(row, write, follows_its_link ? 1 : 0),
            .id_reused = sequence_.must_save || sequence_.was_saved};
  }

  Written replace(TableRow& row, const Write& write) {
    row.seq = withdraw(write, row.encoded[EncodedRow::id]);
    if (row.seq == 0) return {.status = Written::Status::conflict};
    Written written{.rev = enter(row, write)};
    row.bind_update(update_.with(), sql_).run();
    return written;
  }

  Written remove(const Write& write) {
    const PackedText id(write.id);
    const std::int64_t seq = withdraw(write, id);
    if (seq == 0) return {.status = Written::Status::conflict};
    if (table_ == Table::documents) {
      last_id_.clear();
      if (connection_.prepare("SELECT 1 FROM documents WHERE seq = ? AND link = ?")
              .with(seq + 1, Bytes(id))
              .next_row())
        ledger_.postings().add(posting_key(Posted::link, write.id), seq + 1);
    }
    connection_.prepare(sql_.remove).with(seq).run();
    sequence_.must_save = true;
    return {.rev = next_revision(write.rev, seq, 0)};
  }

  /// Gives the row its revision, and adds it to the postings and sums.
  std::string enter(TableRow& row, const Write& write, std::size_t first_posting = 0) {
    std::string rev = next_revision(write.rev, row.seq, row.encoded.head.body_hash);
    row.rev.assign(rev);
    for (std::size_t place = first_posting, count = row.encoded.posting_count(); place < count; ++place)
      ledger_.postings().add(row.encoded.posting(place), row.seq);
    if (!row.encoded[EncodedRow::counts].bytes.empty())
      add_counts(string_at(*write.body, "trace"), object_at(*write.body, "counts"), 1);
    return rev;
  }

  /// Takes the revision that is to be replaced out of the postings and sums. Its `seq`, or zero if it is
  /// gone.
  std::int64_t withdraw(const Write& write, Bytes id) {
    old_rev_.assign(write.rev);
    if (find_at_.with(seq_told_by(write.rev), id, Bytes(old_rev_)).next_row())
      return withdraw(write, find_at_);
    auto row = connection_.prepare(sql_.find);
    return row.with(id_key(table_, write.id), id, Bytes(old_rev_)).next_row() ? withdraw(write, row) : 0;
  }

  std::int64_t withdraw(const Write& write, Statement& row) {
    const std::int64_t seq = row.integer(4);
    if (table_ == Table::documents) {
      withdraw_postings(row, seq);
    } else if (const auto counts = row.text(3); !counts.empty()) {
      // Most are those of an open step.
      if (counts != old_counts_.first) old_counts_ = {std::string(counts), unpack_body(counts)};
      add_counts(unpacked(row.text(1)), old_counts_.second, -1);
    }
    row.with();
    if (is_followed(table_)) note_rewrite(connection_, table_, seq, write);
    return seq;
  }

  void withdraw_postings(const Statement& row, std::int64_t seq) try {
    const Document body = unpack_body(row.text(3), {row.text(0), row.text(1), row.text(2)});
    for (const std::int64_t key : postings_of(keys_of(table_, body))) ledger_.postings().remove(key, seq);
  } catch (const Invalid&) {
    // A damaged document must not be kept from going. Readers pass over the postings that it leaves.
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
  Statement find_at_;
  Statement update_;
  /// Of the last row, if this has inserted it and it is a document.
  std::string last_id_;
  PackedText old_rev_;
  std::pair<std::string, Document> old_counts_;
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
