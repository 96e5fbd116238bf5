#include <gtest/gtest.h>

#include "backends/sqlite/page_cache.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::sqlite {
namespace {

TEST(PageCache, ShrinksForARunOfSmallCommitsAndGrowsAfterOneLarge) {
  const ScratchFolder folder;
  Connection writer(folder.path() / "cache.db");
  writer.run_script("PRAGMA synchronous = OFF; CREATE TABLE t (body)");
  PageCache cache;
  const auto size_after = [&](int commits, std::int64_t bytes) {
    for (int commit = 0; commit < commits; ++commit) {
      writer.prepare("INSERT INTO t VALUES (zeroblob(?))").with(bytes).run();
      cache.fit(writer);
    }
    return writer.integer("PRAGMA cache_size");
  };
  const auto large = size_after(10, 100);
  EXPECT_LT(size_after(100, 100), large);
  EXPECT_EQ(size_after(1, 4'000'000), large);
  EXPECT_EQ(size_after(10, 100), large);
}

}  // namespace
}  // namespace starflow::sqlite
