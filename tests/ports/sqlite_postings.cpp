// Seeded writes of documents, after each batch of which every list must be what the documents say.
#include <gtest/gtest.h>

#include <random>

#include "backends/sqlite/sqlite.hpp"
#include "model/error.hpp"
#include "model/map_to.hpp"
#include "ports/calls.hpp"
#include "ports/keys.hpp"
#include "sql/connection.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::sqlite_postings {
namespace {

using namespace port_calls;

class SqlitePostings : public testing::Test {
 protected:
  std::string one_of(const std::string& stem, unsigned count) {
    return stem + std::to_string(random() % count);
  }

  Document make_document() {
    Document document{
        {"dataset", one_of("set", 2)}, {"dtype", one_of("type", 2)}, {"dateUpdated", random() % 4}};
    document["extensions"] = {{"star_server", {{"trace_id", one_of("t", 3)}, {"parent_id", one_of("p", 3)}}}};
    if (random() % 2 == 0) return document;
    document["dtype"] = "relation";
    document["data"] = {{"subject", one_of("p", 3)},
                        {"object", json::array{one_of("end", 3), one_of("end", 3)}}};
    return document;
  }

  void write_some() {
    for (int count = 0; count < 60; ++count) {
      const std::string id = one_of("d", 300);
      const Document body = make_document();
      const auto old = std::ranges::find(stored, id, &Record::id);
      const bool removes = old != stored.end() && random() % 3 == 0;
      const std::string prepared = random() % 2 == 0 ? store->preparer()(Table::documents, id, body) : "";
      const Write write{id, old == stored.end() ? std::string_view() : old->rev, removes ? nullptr : &body,
                        prepared};
      const Written written = store->put(Table::documents, std::span(&write, 1)).front();
      ASSERT_TRUE(written.stored());
      if (removes) {
        stored.erase(old);
      } else {
        (old == stored.end() ? stored.emplace_back() : *old) = {id, written.rev, body};
      }
    }
  }

  void expect_list(Query query, std::size_t limit = 7) {
    std::vector<std::pair<Millis, const Record*>> matches;
    for (const Record& record : stored) {
      const Keys keys = keys_of(Table::documents, record.body);
      if (keys.match(query) && keys.at >= query.from.value_or(0) &&
          keys.at <= query.until.value_or(INT64_MAX))
        matches.emplace_back(query.from ? keys.at : 0, &record);
    }
    std::ranges::sort(matches);
    if (query.newest_first) std::ranges::reverse(matches);
    Texts listed;
    query.limit = limit;
    do {
      const Page page = store->list(query);
      for (const Record& record : page.records) listed.push_back(record.id);
      query.after = page.next;
    } while (!query.after.empty());
    EXPECT_EQ(listed, map_to(matches, [](const auto& match) { return match.second->id; }));
  }

  void expect_children(const std::string& parent) {
    std::set<std::string> children;
    for (const Record& record : stored) {
      if (std::ranges::count(keys_of(Table::documents, record.body).parents, parent) > 0)
        children.insert(record.id);
    }
    std::set<std::string> found;
    store->find(Table::documents, By::parent, Texts{parent},
                [&](Texts& ids) { found.insert(ids.begin(), ids.end()); });
    EXPECT_EQ(found, children);
  }

  void expect_lists() {
    expect_list({.dataset = one_of("set", 2)});
    expect_list({.dtype = one_of("type", 2)});
    expect_list({.dataset = one_of("set", 2), .dtype = "relation"});
    expect_list({.dtype = "relation", .trace = one_of("t", 3)});
    expect_list({.link = one_of("end", 3)});
    expect_list({.dataset = one_of("set", 2), .from = 2000});
    expect_list({.from = 1, .until = 2000, .newest_first = true});
    expect_children(one_of("p", 3));
  }

  std::int64_t count_postings() const {
    return sqlite::Connection(folder.path() / "starflow.db").integer("SELECT count(*) FROM postings");
  }

  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded, so that a failure repeats
  ScratchFolder folder;
  std::shared_ptr<Store> store = open_embedded(folder.path()).store;
  /// In the order of their rows.
  std::vector<Record> stored;
};

TEST_F(SqlitePostings, FollowInsertsUpdatesDeletesAndUndoneTransactions) {
  for (int round = 0; round < 10; ++round) {
    store->transaction([&] {
      write_some();
      if (round % 2 == 0) expect_lists();
      const auto before = stored;
      const auto undone = [&] { write_some(), throw Invalid("stop"); };
      EXPECT_THROW(store->transaction(undone), Invalid);
      stored = before;
      write_some();
    });
    expect_lists();
  }
  EXPECT_GT(count_postings(), 0);
  for (const Record& record : stored) delete_one(*store, Table::documents, record.id, record.rev);
  EXPECT_EQ(count_postings(), 0);
}

TEST_F(SqlitePostings, ARelationThatFollowsItsTargetIsFoundWhateverBecomesOfThat) {
  const Document end{{"dtype", "note"}};
  const Document relation{{"dtype", "relation"}, {"target", "end"}};
  stored = {{"before", {}, relation}, {"end", {}, end}, {"next", {}, relation}, {"after", {}, relation}};
  const auto written = store->put(Table::documents, map_to(stored, [](const Record& each) {
                                    return Write{each.id, {}, &each.body};
                                  }));
  const auto expect_all_three = [&] {
    for (const std::size_t limit : {1, 2, 9}) expect_list({.link = "end"}, limit);
    Texts found;
    store->find(Table::documents, By::link, Texts{"before", "end"}, [&](Texts& ids) { found = ids; });
    EXPECT_EQ(found, (Texts{"before", "next", "after"}));
  };
  expect_all_three();
  delete_one(*store, Table::documents, "end", written[1].rev);
  expect_all_three();
  put_one(*store, Table::documents, "end", end);
  expect_all_three();
}

TEST_F(SqlitePostings, ARelationThatFollowsItsTargetIsListedOnceAfterAnUpdate) {
  stored = {{"end", {}, {{"dtype", "note"}}}, {"next", {}, {{"dtype", "relation"}, {"target", "end"}}}};
  const auto written = store->put(Table::documents, map_to(stored, [](const Record& each) {
                                    return Write{each.id, {}, &each.body};
                                  }));
  const std::int64_t unposted = count_postings();
  expect_list({.link = "end"});
  put_one(*store, Table::documents, "next", stored[1].body, written[1].rev);
  EXPECT_EQ(count_postings(), unposted + 1);
  expect_list({.link = "end"});
}

TEST_F(SqlitePostings, NeighboursThatShareTheirKeysShareEntries) {
  const Document body{{"dtype", "note"}, {"dateUpdated", 5}};
  for (int number = 1; number < 128; ++number)
    put_one(*store, Table::documents, std::to_string(number), body);
  // Two blocks, each under the dataset, the dtype, both, and the date.
  EXPECT_EQ(count_postings(), 8);
}

}  // namespace
}  // namespace starflow::sqlite_postings
