#include <fmt/core.h>
#include <set>

#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/calls.hpp"
#include "ports/contract.hpp"
#include "ports/records.hpp"

namespace starflow::store_list_contract {
namespace {

using namespace port_calls;

/// Follows the cursors to the end, and checks the shape of each page.
Texts listed(Store& store, Query query, std::size_t limit = 2) {
  query.limit = limit;
  Texts ids;
  do {
    const auto page = store.list(query);
    for (const auto& record : page.records) ids.push_back(record.id);
    EXPECT_TRUE(page.next.empty() ? page.records.size() <= limit : page.records.size() == limit);
    EXPECT_TRUE(query.after.empty() || !page.records.empty());
    for (const unsigned char letter : page.next) {
      EXPECT_TRUE(std::isalnum(letter) != 0 ||
                  std::string_view("-._~").find(static_cast<char>(letter)) != std::string_view::npos)
          << page.next;
    }
    query.after = page.next;
  } while (!query.after.empty() && ids.size() < 1000);
  return ids;
}

/// Sixteen records, one for each choice of three keys, twice over. `index & bit` picks the key "y" over "x".
void check_three_filters(Store& store, Table table, const std::array<std::string Query::*, 3>& filters,
                         const std::function<Document(const Texts&)>& body_with) {
  const auto key = [](unsigned index, unsigned bit) { return ((index >> bit) & 1U) != 0 ? "y" : "x"; };
  for (unsigned index = 0; index < 16; ++index) {
    put_one(store, table, std::to_string(index), body_with({key(index, 0), key(index, 1), key(index, 2)}));
  }
  constexpr unsigned kWanted = 0b101;
  for (unsigned used = 0; used < 8; ++used) {
    Query query{.table = table};
    for (unsigned bit = 0; bit < 3; ++bit) {
      if (((used >> bit) & 1U) != 0) query.*filters.at(bit) = key(kWanted, bit);
    }
    Texts expected;
    for (unsigned index = 0; index < 16; ++index) {
      if ((index & used) == (kWanted & used)) expected.push_back(std::to_string(index));
    }
    const auto ids = listed(store, query);
    EXPECT_EQ(sorted(ids), sorted(expected)) << "filters " << used;
    EXPECT_EQ(listed(store, query, 3), ids) << "filters " << used;
  }
}

TEST_P(StoreContract, ListsDocumentsByAnyOfDatasetDtypeAndTrace) {
  check_three_filters(
      *port, Table::documents, {&Query::dataset, &Query::dtype, &Query::trace}, [](const Texts& keys) {
        return parse_object(fmt::format(
            R"({{"dataset": "{}", "dtype": "{}", "extensions": {{"star_server": {{"trace_id": "{}"}}}}}})",
            keys[0], keys[1], keys[2]));
      });
}

TEST_P(StoreContract, ListsEventsByAnyOfActorTypeAndTrace) {
  check_three_filters(*port, Table::events, {&Query::actor, &Query::type, &Query::trace},
                      [](const Texts& keys) {
                        return Document{{"actorName", keys[0]},
                                        {"eventType", keys[1]},
                                        {"traceId", keys[2]},
                                        {"timestamp", keys[1] == "x" ? 7 : 5}};
                      });
  EXPECT_EQ(listed(*port, {.table = Table::events, .actor = "x", .until = 5000}).size(), 4U);
  EXPECT_EQ(listed(*port, {.table = Table::events, .trace = "x", .from = 5001}).size(), 4U);
}

TEST_P(StoreContract, MatchesKeysExactly) {
  const Texts datasets = {"a", "A", "a b", "é", "e\u0301", "%", "'\"", {"a\0b", 3}};
  for (const auto& dataset : datasets)
    put_one(*port, Table::documents, "in " + dataset, {{"dataset", dataset}, {"dtype", "x"}});
  put_one(*port, Table::documents, "bare");
  for (const auto& dataset : datasets) EXPECT_EQ(listed(*port, {.dataset = dataset}), Texts{"in " + dataset});
  EXPECT_EQ(listed(*port, {.dataset = "default"}), Texts{"bare"});
  EXPECT_EQ(listed(*port, {.dataset = "none"}), Texts{});
}

TEST_P(StoreContract, ListsRelationsByTheirTargetAsItIsNow) {
  const auto flat = put_one(*port, Table::documents, "flat", {{"dtype", "relation"}, {"target", "x"}});
  put_one(*port, Table::documents, "nested",
          parse_object(R"({"dtype": "relation", "data": {"object": "x"}})"));
  put_one(*port, Table::documents, "no relation", {{"dtype", "target"}, {"target", "x"}});
  EXPECT_EQ(sorted(listed(*port, {.link = "x"}, 1)), (Texts{"flat", "nested"}));
  put_one(*port, Table::documents, "flat", {{"dtype", "relation"}, {"target", "y"}}, flat.rev);
  EXPECT_EQ(listed(*port, {.link = "x"}), Texts{"nested"});
  EXPECT_EQ(listed(*port, {.link = "y"}), Texts{"flat"});
}

TEST_P(StoreContract, ListsARelationOnceUnderEachEndOfAListOrAReference) {
  const auto relation = [](std::string_view object) {
    return parse_object(fmt::format(R"({{"dtype": "relation", "data": {{"object": {}}}}})", object));
  };
  const auto list =
      put_one(*port, Table::documents, "list", relation(R"(["y", {"document_id": "x"}, "z", "x", 7])"));
  put_one(*port, Table::documents, "reference", relation(R"({"entity_id": "x"})"));
  put_one(*port, Table::documents, "plain", relation(R"("x")"));
  EXPECT_EQ(sorted(listed(*port, {.link = "x"}, 1)), (Texts{"list", "plain", "reference"}));
  EXPECT_EQ(listed(*port, {.link = "z"}), Texts{"list"});
  const auto shorter = put_one(*port, Table::documents, "list", relation(R"(["x", "y"])"), list.rev);
  EXPECT_EQ(listed(*port, {.link = "z"}), Texts{});
  EXPECT_EQ(listed(*port, {.link = "y"}), Texts{"list"});
  delete_one(*port, Table::documents, "list", shorter.rev);
  EXPECT_EQ(listed(*port, {.link = "y"}), Texts{});
}

TEST_P(StoreContract, ListsTheRecordsOnAListByTime) {
  for (const auto table : {Table::steps, Table::traces, Table::marks}) {
    for (const int at : {30, 10, 20}) put_one(*port, table, std::to_string(at), {{"list", "l"}, {"at", at}});
    const auto other = put_one(*port, table, "other", {{"list", "m"}, {"link", "l"}, {"at", 15}});
    EXPECT_EQ(listed(*port, {.table = table, .list = "l"}, 1), (Texts{"10", "20", "30"}));
    put_one(*port, table, "other", {{"list", "l"}, {"at", 15}}, other.rev);
    EXPECT_EQ(listed(*port, {.table = table, .list = "l", .from = 11, .until = 20}), (Texts{"other", "20"}));
    EXPECT_EQ(listed(*port, {.table = table, .list = "m"}), Texts{});
  }
}

TEST_P(StoreContract, SaysWhenAnInsertMayReuseTheIdOfADeletedRecord) {
  const auto first = put_one(*port, Table::documents, "a");
  EXPECT_FALSE(first.id_reused);
  delete_one(*port, Table::documents, "a", first.rev);
  EXPECT_TRUE(put_one(*port, Table::documents, "a").id_reused);
}

TEST_P(StoreContract, ListsOwnRecordsByPrefixAndLink) {
  for (const auto table : {Table::steps, Table::claims, Table::visits, Table::origins}) {
    for (const std::string id : {"t-~", "t", "t-", "t.", "T-a", "t-a", "t-a a", "u-a", "%_"}) {
      put_one(*port, table, id, {{"link", id.ends_with('a') ? "é" : ""}});
    }
    EXPECT_EQ(sorted(listed(*port, {.table = table, .prefix = "t-"}, 1)),
              (Texts{"t-", "t-a", "t-a a", "t-~"}));
    EXPECT_EQ(listed(*port, {.table = table, .prefix = "%"}), Texts{"%_"});
  }
  EXPECT_EQ(sorted(listed(*port, {.table = Table::steps, .link = "é"})),
            (Texts{"T-a", "t-a", "t-a a", "u-a"}));
}

TEST_P(StoreContract, ListsByTimeWithinInclusiveBounds) {
  for (const auto table :
       {Table::events, Table::traces, Table::intents, Table::schedules, Table::dead_letters}) {
    for (const int second : {10, -3, 200, 9, 0}) {
      put_one(*port, table, std::to_string(second),
              {{"at", second * 1000}, {"timestamp", second}, {"link", second > 5 ? "late" : "early"}});
    }
    EXPECT_EQ(listed(*port, {.table = table}), (Texts{"-3", "0", "9", "10", "200"}));
    EXPECT_EQ(listed(*port, {.table = table, .from = 0, .until = 10'000}), (Texts{"0", "9", "10"}));
    EXPECT_EQ(listed(*port, {.table = table, .from = 1, .newest_first = true}), (Texts{"200", "10", "9"}));
    EXPECT_EQ(listed(*port, {.table = table, .until = 9999, .newest_first = true}), (Texts{"9", "0", "-3"}));
    EXPECT_EQ(listed(*port, {.table = table, .from = 10'000, .until = 0}), Texts{});
  }
  EXPECT_EQ(listed(*port, {.table = Table::traces, .link = "late", .until = 10'000}, 1), (Texts{"9", "10"}));
  EXPECT_EQ(listed(*port, {.table = Table::traces, .link = "early", .newest_first = true}, 1),
            (Texts{"0", "-3"}));
}

TEST_P(StoreContract, PagingNeitherSkipsNorRepeatsWhileTheTableChanges) {
  for (Query query : {Query{.dataset = "d"}, Query{.table = Table::steps, .link = "l"},
                      Query{.table = Table::claims, .prefix = "r"}, Query{.table = Table::intents},
                      Query{.table = Table::traces, .newest_first = true}}) {
    Texts expected;
    for (int index = 0; index < 12; ++index) {
      expected.push_back(fmt::format("r{}", index));
      put_one(*port, query.table, expected.back(),
              {{"dataset", "d"}, {"dtype", index % 2 == 0 ? "a" : "b"}, {"link", "l"}, {"at", index % 3}});
    }
    Texts seen;
    query.limit = 3;
    for (int round = 0; round == 0 || (!query.after.empty() && round < 50); ++round) {
      const auto page = port->list(query);
      for (const auto& record : page.records) {
        if (!record.id.ends_with("added")) seen.push_back(record.id);
      }
      // The record that the cursor names goes, another is rewritten, and a new one comes.
      const auto& first = page.records.at(0);
      auto changed = first.body;
      changed["dtype"] = "z";
      put_one(*port, query.table, first.id, changed, first.rev);
      delete_one(*port, query.table, page.records.back().id, page.records.back().rev);
      put_one(*port, query.table, fmt::format("r{}added", round), first.body);
      query.after = page.next;
    }
    EXPECT_EQ(sorted(seen), sorted(expected)) << table_name(query.table);
  }
}

TEST_P(StoreContract, EndsAPageThatGrowsLarge) {
  const Document body{{"at", 1}, {"bytes", std::string(kPageBytes / 3 + 1, 'x')}};
  for (const auto* id : {"a", "b", "c", "d", "e"}) put_one(*port, Table::dead_letters, id, body);
  Query query{.table = Table::dead_letters};
  Texts ids;
  do {
    const auto page = port->list(query);
    ASSERT_TRUE(!page.records.empty() && page.records.size() < 5);
    for (const auto& record : page.records) ids.push_back(record.id);
    query.after = page.next;
  } while (!query.after.empty());
  EXPECT_EQ(sorted(ids), (Texts{"a", "b", "c", "d", "e"}));
}

TEST_P(StoreContract, ListsDocumentsByTheirDateAsItIsNow) {
  const auto moved = put_one(*port, Table::documents, "moved", {{"dtype", "x"}, {"dateUpdated", 1}});
  put_one(*port, Table::documents, "b", {{"dtype", "x"}, {"dateUpdated", 20}});
  put_one(*port, Table::documents, "a", {{"dtype", "y"}, {"dateAdded", 30}});
  put_one(*port, Table::documents, "undated", {{"dtype", "x"}});
  EXPECT_EQ(listed(*port, {.from = 20'000}, 1), (Texts{"b", "a"}));
  put_one(*port, Table::documents, "moved", {{"dtype", "x"}, {"dateUpdated", 25}}, moved.rev);
  EXPECT_EQ(listed(*port, {.from = 20'001}), (Texts{"moved", "a"}));
  EXPECT_EQ(listed(*port, {.dataset = "default", .dtype = "x", .from = 1}), (Texts{"b", "moved"}));
}

TEST_P(StoreContract, NamesTheListsThatHoldARecord) {
  const auto only = put_one(*port, Table::steps, "1", {{"list", "a"}, {"at", 1}});
  for (const auto* id : {"2", "3"}) put_one(*port, Table::steps, id, {{"list", "b"}, {"at", 1}});
  put_one(*port, Table::steps, "on none", {{"at", 1}});
  put_one(*port, Table::traces, "1", {{"list", "c"}, {"at", 1}});
  EXPECT_EQ(sorted(port->lists(Table::steps)), (Texts{"a", "b"}));
  delete_one(*port, Table::steps, "1", only.rev);
  EXPECT_EQ(port->lists(Table::steps), Texts{"b"});
}

Texts found_by(Store& store, Table table, By by, const Texts& keys) {
  std::set<std::string> ids;
  store.find(table, by, keys, [&](const Texts& some) { ids.insert(some.begin(), some.end()); });
  return {ids.begin(), ids.end()};
}

TEST_P(StoreContract, FindsDocumentsByWhatTheyRestOn) {
  const auto add = [&](const char* id, const char* text) {
    return put_one(*port, Table::documents, id, parse_object(text));
  };
  const auto child = add("child", R"({"dtype": "x", "extensions": {"star_server": {"parent_id": "p"}}})");
  add("flat",
      R"({"dtype": "relation", "source": "p", "target": "t", "extensions": {"star_server": {"parent_id": "q"}}})");
  add("listed", R"({"dtype": "relation", "data": {"subject": {"id": "p"}, "object": ["u", "t"]}})");
  add("camel",
      R"({"dtype": "relation", "schemaVersion": "0.10.1", "source": {"id": "p"}, "destination": {"id": "t"}})");
  add("names", R"({"dtype": "target", "data": {"target": "p"}})");
  add("other", R"({"dtype": "x", "source": "p", "target": "t"})");
  EXPECT_EQ(found_by(*port, Table::documents, By::parent, {"p"}),
            (Texts{"camel", "child", "flat", "listed", "names"}));
  EXPECT_EQ(found_by(*port, Table::documents, By::link, {"none", "t"}), (Texts{"camel", "flat", "listed"}));
  put_one(*port, Table::documents, "child",
          parse_object(R"({"extensions": {"star_server": {"parent_id": "q"}}})"), child.rev);
  EXPECT_EQ(found_by(*port, Table::documents, By::parent, {"q", ""}), (Texts{"child", "flat"}));
}

TEST_P(StoreContract, FindsOwnRecordsByManyKeysAndManyByOne) {
  for (const Table table : {Table::origins, Table::history}) {
    std::vector<Record> records;
    Texts keys{"hub"};
    std::set<std::string> expected;
    for (int i = 0; i < 5400; ++i) {
      const std::string key = i < 5100 ? "hub" : "k" + std::to_string(i);
      records.push_back({key + '-' + std::to_string(i),
                         {},
                         {{"anchor", key}, {"trace", key}, {"link", key}, {"at", i / 100}}});
      if (i >= 5100 && i % 2 == 0) keys.push_back(key);
      if (i < 5100 || i % 2 == 0) expected.insert(records.back().id);
    }
    put_records(*port, table, records);
    const Texts ids(expected.begin(), expected.end());
    EXPECT_EQ(found_by(*port, table, By::parent, keys), ids);
    EXPECT_EQ(found_by(*port, table, By::trace, keys), ids);
    for (std::string& key : table == Table::origins ? std::span(keys) : std::span<std::string>()) key += '-';
    EXPECT_EQ(found_by(*port, table, table == Table::origins ? By::prefix : By::link, keys), ids);
  }
}

TEST_P(StoreContract, SumsEachAccountOfATraceByItself) {
  const auto first = put_one(*port, Table::steps, "1", counted("t", {{"derived", 2}, {"@a", 2}}));
  put_one(*port, Table::visits, "2", counted("t", {{"derived", 1}, {"@a", 1}}));
  put_one(*port, Table::steps, "3", counted("t", {{"derived", 4}, {"@b", 4}}));
  EXPECT_EQ(port->tally(Texts{"t", "t@a", "t@b"}),
            (std::vector<Counts>{{{"derived", 7}}, {{"sum", 3}}, {{"sum", 4}}}));
  delete_one(*port, Table::steps, "1", first.rev);
  EXPECT_EQ(tally_of(*port, "t@a"), (Counts{{"sum", 1}}));
}

TEST_P(StoreContract, CountsTheRecordsThatFitAPage) {
  put_one(*port, Table::documents, "small");
  put_one(*port, Table::documents, "large", {{"text", std::string(kPageBytes + 1, 'x')}});
  const auto fitting = [&](const Texts& ids) { return port->count_fitting(Table::documents, ids); };
  EXPECT_EQ(fitting({"small", "absent", "small"}), 3U);
  EXPECT_EQ(fitting({"large", "large"}), 1U);
  EXPECT_LT(fitting({"small", "large", "large"}), 3U);
}

TEST_P(StoreContract, RefusesACursorThatItDidNotMake) {
  for (const auto table : {Table::documents, Table::events, Table::steps}) {
    for (const auto* after : {"nonsense", "1", "1_2_ZZ_3", "[]", "\xFF", "99999999999999999999999_"}) {
      EXPECT_THROW(port->list({.table = table, .after = after}), Invalid) << after;
    }
  }
}

}  // namespace
}  // namespace starflow::store_list_contract
