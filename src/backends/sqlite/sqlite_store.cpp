#include "backends/sqlite/sqlite_store.hpp"

#include <fmt/compile.h>

#include <array>
#include <charconv>

#include "backends/sqlite/listing.hpp"
#include "model/json.hpp"
#include "ports/keys.hpp"

namespace starflow::sqlite {
namespace {

/// SQLite takes rows of up to 1,000,000,000 bytes, and the keys repeat parts of the body.
constexpr std::size_t kLargestBody = 400'000'000;
constexpr std::size_t kKeptBufferBytes = std::size_t{1} << 20U;

struct TableSql {
  std::string get, find, insert, update, remove;
};

// With OR IGNORE a statement cannot abort halfway, so SQLite keeps no journal for it.
const TableSql& sql_for(Table table) {
  static const auto all = [] {
    std::array<TableSql, kTableCount> tables;
    for (std::size_t index = 0; index < kTableCount; ++index) {
      const auto name = table_name(static_cast<Table>(index));
      tables.at(index) = {
          .get = fmt::format("SELECT rev, body FROM {} WHERE id = ?", name),
          .find = fmt::format("SELECT seq, trace, counts FROM {} WHERE id = ? AND rev = ?", name),
          .insert = fmt::format("INSERT OR IGNORE INTO {} VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", name),
          .update = fmt::format(
              "UPDATE OR IGNORE {} SET rev = ?3, dataset = ?4, dtype = ?5, actor = ?6, type = ?7, "
              "trace = ?8, link = ?9, at = ?10, counts = ?11, body = ?12 WHERE seq = ?1",
              name),
          .remove = fmt::format("DELETE FROM {} WHERE seq = ?", name)};
    }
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

class TableWriter {
 public:
  TableWriter(Connection& connection, Ledger& ledger, Table table, std::string& body_buffer)
      : connection_(connection),
        ledger_(ledger),
        table_(table),
        sql_(sql_for(table)),
        sequence_(ledger.sequence(table_name(table))),
        insert_(connection.prepare(sql_.insert)),
        body_(body_buffer) {}

  Written apply(const Write& write) {
    body_.clear();
    if (write.body != nullptr) append_json(body_, *write.body);
    if (body_.size() > kLargestBody) {
      return {.status = Written::Status::refused,
              .message = fmt::format("SQLite stores at most {} bytes in a record", kLargestBody)};
    }
    return write.rev.empty() && write.body != nullptr ? insert(write) : replace(write);
  }

 private:
  Written insert(const Write& write) {
    auto rev = next_revision({}, sequence_.last + 1, body_);
    if (!store_row(insert_, sequence_.last + 1, write, rev)) return {.status = Written::Status::conflict};
    ++sequence_.last;
    return {.rev = std::move(rev)};
  }

  Written replace(const Write& write) {
    const auto seq = withdraw(write);
    if (!seq) return {.status = Written::Status::conflict};
    auto rev = next_revision(write.rev, *seq, body_);
    if (write.body != nullptr) {
      auto update = connection_.prepare(sql_.update);
      store_row(update, *seq, write, rev);
    } else {
      connection_.prepare(sql_.remove).with(*seq).run();
      sequence_.must_save = true;
    }
    return {.rev = std::move(rev)};
  }

  /// Finds the row at the revision that `write` names, and takes its counts out of the sums.
  std::optional<std::int64_t> withdraw(const Write& write) {
    auto row = connection_.prepare(sql_.find);
    if (!row.with(write.id, write.rev).next_row()) return std::nullopt;
    if (const auto counts = row.text(2); !counts.empty()) add_counts(row.text(1), parse_object(counts), -1);
    return row.integer(0);
  }

  bool store_row(Statement& statement, std::int64_t seq, const Write& write, std::string_view rev) {
    const auto keys = keys_of(table_, *write.body);
    const bool tallied = (table_ == Table::steps || table_ == Table::reaches) && !keys.trace.empty();
    counts_.clear();
    if (tallied) append_json(counts_, object_at(*write.body, "counts"));
    const bool stored = statement
                            .with(seq, write.id, rev, keys.dataset, keys.dtype, keys.actor, keys.type,
                                  keys.trace, keys.link, keys.at, counts_, body_)
                            .run();
    if (stored && tallied) add_counts(keys.trace, object_at(*write.body, "counts"), 1);
    return stored;
  }

  void add_counts(std::string_view trace, const Document& counts, std::int64_t sign) {
    for (const auto& count : counts)
      ledger_.add_to_sum(trace, count.key(), sign * integer_at(counts, count.key()));
  }

  Connection& connection_;
  Ledger& ledger_;
  Table table_;
  const TableSql& sql_;
  Ledger::Sequence& sequence_;
  Statement insert_;
  std::string& body_;
  std::string counts_;
};

}  // namespace

std::vector<std::optional<Record>> SqliteStore::get(Table table, std::span<const std::string> ids) {
  std::vector<std::optional<Record>> records;
  if (ids.empty()) return records;
  records.reserve(ids.size());
  database_->read([&](Connection& connection) {
    auto row = connection.prepare(sql_for(table).get);
    for (const auto& id : ids) {
      auto& record = records.emplace_back();
      if (row.with(id).next_row()) record = Record{id, std::string(row.text(0)), parse_object(row.text(1))};
    }
  });
  return records;
}

std::vector<Written> SqliteStore::put(Table table, std::span<const Write> writes) {
  std::vector<Written> results;
  if (writes.empty()) return results;
  results.reserve(writes.size());
  database_->write([&](Connection& connection, Ledger& ledger) {
    TableWriter writer(connection, ledger, table, body_buffer_);
    for (const auto& write : writes) results.push_back(writer.apply(write));
    if (body_buffer_.capacity() > kKeptBufferBytes) std::string().swap(body_buffer_);
  });
  return results;
}

Page SqliteStore::list(const Query& query) {
  const auto after = start_of(query);
  Page page;
  database_->read([&](Connection& connection) { page = read_page(connection, query, after); });
  return page;
}

std::vector<Counts> SqliteStore::tally(std::span<const std::string> traces) {
  std::vector<Counts> tallies;
  if (traces.empty()) return tallies;
  database_->read_counters([&](Connection& connection) {
    auto rows = connection.prepare("SELECT name, value FROM sums WHERE trace = ?");
    for (const auto& trace : traces) {
      auto& counts = tallies.emplace_back();
      for (rows.with(trace); rows.next_row();) counts.emplace(rows.text(0), rows.integer(1));
    }
  });
  return tallies;
}

void SqliteStore::transaction(const std::function<void()>& work) {
  if (atomic_) {
    database_->transaction(work);
  } else {
    work();
  }
}

}  // namespace starflow::sqlite
