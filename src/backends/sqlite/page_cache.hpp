#pragma once

#include "sql/connection.hpp"

namespace starflow::sqlite {

/// Sizes the writer's cache to its transactions. Large ones need every index page at hand. But after most
/// commits SQLite 3.40 walks the whole cache, which for a small one costs more than its misses would.
class PageCache {
 public:
  /// Call at the start of each transaction.
  void fit(Connection& writer);

 private:
  int small_commits_in_a_row_ = 0;
  /// Zero until the first call.
  int pages_ = 0;
};

}  // namespace starflow::sqlite
