#include <gtest/gtest.h>

#include "backends/sqlite/index_keys.hpp"
#include "backends/sqlite/postings.hpp"
#include "backends/sqlite/sqlite.hpp"
#include "ports/calls.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::sqlite_keys {
namespace {

using namespace port_calls;
using sqlite::id_key;

// The values were worked out in Python. A change to them is a new stored format.
TEST(SqliteKeys, AreThoseOfTheStoredFormat) {
  EXPECT_EQ(id_key(Table::documents, "a"), 111'376'027'182'349);
  EXPECT_EQ(id_key(Table::timers, "b"), 34'161'969'266'716);
  EXPECT_EQ(static_cast<std::uint64_t>(id_key(Table::steps, "t-1")), 0xE3B98A4D76C92EA2);
  EXPECT_EQ(sqlite::link_key("b"), 34'161'969'266'717);
  EXPECT_EQ(sqlite::link_key(""), 0);
  EXPECT_EQ(sqlite::posting_key(sqlite::Posted::dataset_and_dtype, "note", "default"), -106'839'961'491'555);
  EXPECT_EQ(sqlite::posting_key(sqlite::Posted::parent, "a"), -126'164'698'694'128);
}

TEST(SqliteKeys, TwoIdsWithOneKeyAreTwoRecords) {
  const Texts twins = {"t-34221", "t-79205"};
  ASSERT_EQ(id_key(Table::steps, twins[0]), id_key(Table::steps, twins[1]));
  const ScratchFolder folder;
  const auto store = open_embedded(folder.path()).store;
  const Document body{{"n", 1}};
  const auto written =
      store->put(Table::steps, std::vector<Write>{{twins[0], "", &body}, {twins[1], "", &body}});
  ASSERT_TRUE(written[0].stored() && written[1].stored());

  Query query{.table = Table::steps, .prefix = "t-", .limit = 1};
  for (const auto& id : twins) {
    const auto page = store->list(query);
    EXPECT_EQ(page.records.at(0).id, id);
    query.after = page.next;
  }
  EXPECT_EQ(query.after, "");

  EXPECT_FALSE(put_one(*store, Table::steps, twins[1], {}, written[0].rev).stored());
  EXPECT_TRUE(put_one(*store, Table::steps, twins[1], {{"n", 2}}, written[1].rev).stored());
  EXPECT_TRUE(delete_one(*store, Table::steps, twins[0], written[0].rev).stored());
  EXPECT_FALSE(get_one(*store, Table::steps, twins[0]));
  EXPECT_EQ(integer_at(get_one(*store, Table::steps, twins[1]).value().body, "n"), 2);
}

}  // namespace
}  // namespace starflow::sqlite_keys
