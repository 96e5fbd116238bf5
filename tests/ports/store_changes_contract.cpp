#include <map>
#include <set>

#include "ports/calls.hpp"
#include "ports/contract.hpp"

namespace starflow::store_changes_contract {
namespace {

using namespace port_calls;

/// What a follower comes to know: each record's member "n".
struct Follower {
  std::size_t catch_up(Store& store, std::size_t limit = 2) {
    std::size_t read = 0;
    for (bool is_left = true; is_left;) {
      const Changes changes = store.changes(table, cursor, limit);
      EXPECT_FALSE(changes.is_foreign);
      for (const Record& record : changes.records) {
        known[record.id] = integer_at(record.body, "n");
        if (record.rev.empty()) known.erase(record.id);
      }
      read += changes.records.size();
      cursor = changes.next;
      is_left = changes.left > 0;
    }
    return read;
  }

  Table table;
  std::string cursor;
  std::map<std::string, std::int64_t> known;
};

TEST_P(StoreContract, AFollowerLearnsOfInsertsUpdatesAndDeletes) {
  for (const Table table : {Table::documents, Table::sightings}) {
    Follower early{table};
    EXPECT_EQ(early.catch_up(*port), 0U);
    std::map<std::string, std::string> revs;
    for (const std::string id : {"a", "b", "c", "d", "e"})
      revs[id] = put_one(*port, table, id, {{"n", 1}}).rev;
    put_one(*port, Table::steps, "of-another-table");
    EXPECT_EQ(early.catch_up(*port), 5U);

    put_one(*port, table, "a", {{"n", 3}}, put_one(*port, table, "a", {{"n", 2}}, revs["a"]).rev);
    for (const std::string id : {"b", "e"}) delete_one(*port, table, id, revs[id]);
    put_one(*port, table, "b", {{"n", 4}});
    Follower late{table};
    for (Follower* follower : {&early, &late}) {
      follower->catch_up(*port);
      EXPECT_EQ(follower->known,
                (std::map<std::string, std::int64_t>{{"a", 3}, {"b", 4}, {"c", 1}, {"d", 1}}));
      EXPECT_EQ(follower->catch_up(*port), 0U);
    }
  }
}

TEST_P(StoreContract, APageOfChangesIsBoundedInBytes) {
  for (int i = 0; i < 12; ++i)
    put_one(*port, Table::documents, std::to_string(i), {{"text", std::string(kPageBytes / 3, 'x')}});
  EXPECT_LE(port->changes(Table::documents, "", 100).records.size(), 3U);
  EXPECT_EQ(Follower{Table::documents}.catch_up(*port, 100), 12U);
}

TEST_P(StoreContract, AFollowerThatReachesAHeadKnowsAllThatCameBeforeIt) {
  std::map<std::string, std::string> revs;
  for (const std::string id : {"a", "b", "c"})
    revs[id] = put_one(*port, Table::documents, id, {{"n", 1}}).rev;
  Changes changes = port->changes(Table::documents, "", 1);
  const std::int64_t head = changes.head;
  put_one(*port, Table::documents, "c", {{"n", 2}}, revs["c"]);
  for (const std::string id : {"d", "e", "f"}) put_one(*port, Table::documents, id);
  std::set<std::string> known{changes.records.at(0).id};
  while (changes.left > 0 && changes.reached < head) {
    changes = port->changes(Table::documents, changes.next, 1);
    for (const Record& record : changes.records) known.insert(record.id);
  }
  for (const auto& [id, rev] : revs) EXPECT_TRUE(known.contains(id)) << id;
}

TEST_P(StoreContract, ACursorOfAnotherStoreIsForeign) {
  const auto other_factory = GetParam()();
  const auto other = other_factory->open();
  for (const std::string id : {"x", "y"}) put_one(*other, Table::documents, id);
  put_one(*port, Table::documents, "a");
  EXPECT_TRUE(port->changes(Table::documents, other->changes(Table::documents, "", 10).next, 10).is_foreign);
  EXPECT_TRUE(port->changes(Table::documents, "nonsense", 10).is_foreign);
}

}  // namespace
}  // namespace starflow::store_changes_contract
