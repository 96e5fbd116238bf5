#include "backends/sqlite/changes.hpp"

#include <fmt/core.h>

#include <sstream>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/packed_body.hpp"

namespace starflow::sqlite {
namespace {

// The last row and the last rewrite that were read. Their revisions show whether this is still the same
// store, and not another or a backup.
struct ChangeCursor {
  std::int64_t seq = 0;
  std::string rev = "-";
  std::int64_t rewrite = 0;
  std::string rewritten_rev = "-";

  std::string text() const { return fmt::format("{} {} {} {}", seq, rev, rewrite, rewritten_rev); }
};

class ChangeReader {
 public:
  ChangeReader(Connection& connection, Table table, std::size_t limit)
      : connection_(connection), table_(table), limit_(limit) {}

  Changes read(const std::string& after) {
    const std::int64_t last_rewrite = number("SELECT seq FROM sqlite_sequence WHERE name = '{0}_rewrites'");
    if (after.empty()) {
      cursor_.rewrite = last_rewrite;
      if (auto row = prepare("SELECT rev FROM {0}_rewrites WHERE number = ?");
          row.with(last_rewrite).next_row())
        cursor_.rewritten_rev = row.text(0);
    } else {
      std::istringstream(after) >> cursor_.seq >> cursor_.rev >> cursor_.rewrite >> cursor_.rewritten_rev;
      if (cursor_.text() != after || cursor_.rewrite > last_rewrite || !is_own()) return {.is_foreign = true};
    }
    read_rewrites();
    read_new_rows();
    changes_.next = cursor_.text();
    const std::int64_t rewrites_left =
        std::max<std::int64_t>(number("SELECT max(number) FROM {0}_rewrites") - cursor_.rewrite, 0);
    changes_.head = number("SELECT max(seq) FROM {0}");
    // A rewrite that is repeated moves to the end, so none of them can be taken for a later one.
    changes_.reached = rewrites_left == 0 ? cursor_.seq : -1;
    changes_.left = rewrites_left + std::max<std::int64_t>(changes_.head - cursor_.seq, 0);
    return std::move(changes_);
  }

 private:
  Statement prepare(std::string_view sql) {
    return connection_.prepare(fmt::format(fmt::runtime(sql), table_name(table_), kRecordColumns));
  }

  template <class... Values>
  std::int64_t number(std::string_view sql, const Values&... values) {
    auto row = prepare(sql);
    return row.with(values...).next_row() ? row.integer(0) : 0;
  }

  bool is_own() {
    const bool row_fits =
        cursor_.seq == 0 || number(
                                "SELECT 1 FROM {0} WHERE seq = ?1 AND rev = packed(?2) UNION ALL "
                                "SELECT 1 FROM {0}_rewrites WHERE seq = ?1",
                                cursor_.seq, cursor_.rev) == 1;
    const bool rewrite_fits =
        cursor_.rewritten_rev == "-" || number("SELECT 1 FROM {0}_rewrites WHERE number = ? AND rev <> ?",
                                               cursor_.rewrite, cursor_.rewritten_rev) == 0;
    return row_fits && rewrite_fits &&
           cursor_.rewrite >= number("SELECT last FROM sequences WHERE name = '{0}_rewrites'");
  }

  bool has_room() const { return changes_.records.size() < limit_ && bytes_ < kPageBytes; }

  void read_rewrites() {
    auto rows = prepare("SELECT number, id, rev FROM {0}_rewrites WHERE number > ? ORDER BY number");
    auto stored = prepare("SELECT {1} FROM {0} WHERE key = ? AND id = packed(?)");
    for (rows.with(cursor_.rewrite); has_room() && rows.next_row();) {
      cursor_.rewrite = rows.integer(0);
      cursor_.rewritten_rev = rows.text(2);
      const std::string_view id = rows.text(1);
      changes_.records.push_back(stored.with(id_key(table_, id), id).next_row() ? read_record(stored, bytes_)
                                                                                : Record{std::string(id)});
    }
  }

  void read_new_rows() {
    auto rows = prepare("SELECT {1}, seq FROM {0} WHERE seq > ? ORDER BY seq");
    for (rows.with(cursor_.seq); has_room() && rows.next_row();) {
      cursor_.seq = rows.integer(kRecordColumnCount);
      cursor_.rev = changes_.records.emplace_back(read_record(rows, bytes_)).rev;
    }
  }

  Connection& connection_;
  Table table_;
  std::size_t limit_;
  ChangeCursor cursor_;
  Changes changes_;
  std::size_t bytes_ = 0;
};

}  // namespace

void note_rewrite(Connection& connection, Table table, std::int64_t seq, const Write& write) {
  connection.prepare(fmt::format("REPLACE INTO {}_rewrites VALUES(NULL, ?, ?, ?)", table_name(table)))
      .with(seq, write.id, write.rev)
      .run();
}

Changes read_changes(Connection& connection, Table table, const std::string& after, std::size_t limit) {
  return ChangeReader(connection, table, limit).read(after);
}

void forget_rewrites(Connection& connection) {
  connection.run_script(
      "REPLACE INTO sequences SELECT name, seq FROM sqlite_sequence; DELETE FROM documents_rewrites; "
      "DELETE FROM sightings_rewrites");
}

}  // namespace starflow::sqlite
