#pragma once

#include <string_view>

#include "backends/sqlite/packed_text.hpp"
#include "ports/store.hpp"
#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Finds rows by id. A batch mostly asks for them in the order in which they were written, and while it does,
/// the next few rows are looked at before the index is.
class RowFinder {
 public:
  /// The first of `columns` must be the id.
  RowFinder(Connection& connection, Table table, std::string_view columns);

  /// Null if there is none. Valid until the next call.
  const Statement* find(std::string_view id);

 private:
  Table table_;
  int seq_column_;
  Statement by_id_;
  Statement following_;
  bool is_following_ = false;
  std::int64_t last_seq_ = 0;
  PackedText packed_;
};

}  // namespace starflow::sqlite
