#include "backends/sqlite/page_cache.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

namespace starflow::sqlite {
namespace {

/// 48 and 6 MiB.
constexpr int kLargeCachePages = 12'288;
constexpr int kSmallCachePages = 1536;
constexpr int kMostPagesOfASmallCommit = 256;
constexpr int kSmallCommitsToShrink = 64;

}  // namespace

void PageCache::fit(Connection& writer) {
  int written = 0;
  int unused = 0;
  sqlite3_db_status(writer.handle(), SQLITE_DBSTATUS_CACHE_WRITE, &written, &unused, 1);
  small_commits_in_a_row_ =
      written > kMostPagesOfASmallCommit ? 0 : std::min(small_commits_in_a_row_ + 1, kSmallCommitsToShrink);
  const int pages = small_commits_in_a_row_ == kSmallCommitsToShrink ? kSmallCachePages : kLargeCachePages;
  if (pages == pages_) return;
  writer.run_script(fmt::format("PRAGMA cache_size = {}", pages));
  pages_ = pages;
}

}  // namespace starflow::sqlite
