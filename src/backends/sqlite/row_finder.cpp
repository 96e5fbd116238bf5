#include "backends/sqlite/row_finder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/sqlite/index_keys.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::int64_t kRowsAhead = 4;

}  // namespace

RowFinder::RowFinder(Connection& connection, Table table, std::string_view columns)
    : table_(table),
      seq_column_(static_cast<int>(std::ranges::count(columns, ',')) + 1),
      by_id_(connection.prepare(
          fmt::format("SELECT {}, seq FROM {} WHERE key = ? AND id = ?", columns, table_name(table)))),
      following_(connection.prepare(
          fmt::format("SELECT {}, seq FROM {} WHERE seq > ? ORDER BY seq", columns, table_name(table)))) {}

const Statement* RowFinder::find(std::string_view id) {
  packed_.assign(id);
  for (std::int64_t ahead = 0; is_following_ && ahead < kRowsAhead && following_.next_row(); ++ahead) {
    if (following_.text(0) == packed_.bytes())
      return last_seq_ = following_.integer(seq_column_), &following_;
  }
  is_following_ = false;
  if (!by_id_.with(id_key(table_, id), Bytes(packed_)).next_row()) return nullptr;
  const std::int64_t seq = by_id_.integer(seq_column_);
  is_following_ = seq > last_seq_ && seq <= last_seq_ + kRowsAhead;
  last_seq_ = seq;
  if (is_following_) following_.with(seq);
  return &by_id_;
}

}  // namespace starflow::sqlite
