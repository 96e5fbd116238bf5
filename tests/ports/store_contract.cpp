#include <thread>

#include "ports/calls.hpp"
#include "ports/contract.hpp"

namespace starflow::store_contract {
namespace {

using namespace port_calls;
constexpr auto kConflict = Written::Status::conflict;

TEST_P(StoreContract, GivesBackExactValuesAndNothingMore) {
  const auto body = parse_object(R"({"_id": "a", "text": "é\u0000😀\"\\\n", "null": null, "flag": false,
      "integers": [9223372036854775807, -9223372036854775808, 18446744073709551615, 9007199254740993],
      "doubles": [-107.05838981425097, 0.1, 1e300, 2.2250738585072014e-308], "deep": {"_x": [{}, []], "": 1}})");
  for (const auto table : {Table::documents, Table::events}) {
    const auto written = put_one(*port, table, "a", body);
    ASSERT_TRUE(written.stored());
    EXPECT_TRUE(written.rev.starts_with("1-"));
    EXPECT_EQ(written.rev.find_first_not_of("0123456789abcdef", 2), std::string::npos);
    for (const auto& record :
         {get_one(*port, table, "a").value(), port->list({.table = table}).records.at(0)}) {
      EXPECT_EQ(record.id, "a");
      EXPECT_EQ(record.rev, written.rev);
      EXPECT_TRUE(same_value(record.body, body)) << to_json(record.body);
    }
  }
  EXPECT_TRUE(port->ready());
}

TEST_P(StoreContract, KeepsOddIdsApart) {
  const Texts ids = {"a",        "A",       "a ",    "a/b",       "a%2Fb",     "a+b",
                     "?x=1&y#z", "..",      "'; --", "\"\\",      "1",         "01",
                     "é",        "e\u0301", "😀",    {"a\0b", 3}, {"a\0c", 3}, std::string(512, 'x')};
  for (const auto& id : ids) ASSERT_TRUE(put_one(*port, Table::documents, id).stored()) << id;
  const auto records = port->get(Table::documents, ids);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    EXPECT_EQ(records.at(index).value().id, ids[index]);
    EXPECT_EQ(string_at(records.at(index).value().body, "_id"), ids[index]);
  }
}

TEST_P(StoreContract, KeepsTablesApart) {
  for (std::size_t index = 0; index < kTableCount; ++index) {
    ASSERT_TRUE(put_one(*port, static_cast<Table>(index), "a/b c:~", {{"n", index}}).stored());
  }
  for (std::size_t index = 0; index < kTableCount; ++index) {
    EXPECT_EQ(integer_at(get_one(*port, static_cast<Table>(index), "a/b c:~").value().body, "n"), index);
  }
}

TEST_P(StoreContract, AnswersEachIdInOrder) {
  put_one(*port, Table::steps, "a");
  put_one(*port, Table::steps, "b");
  Texts ids;
  for (const auto& record : port->get(Table::steps, Texts{"b", "missing", "a", "b"})) {
    ids.push_back(record ? record->id : "-");
  }
  EXPECT_EQ(ids, (Texts{"b", "-", "a", "b"}));
  EXPECT_TRUE(port->get(Table::steps, {}).empty());
  EXPECT_TRUE(port->put(Table::steps, {}).empty());
  EXPECT_TRUE(port->tally({}).empty());
}

TEST_P(StoreContract, TheFirstOfTwoInsertsWins) {
  const Document first{{"n", 1}};
  const Document second{{"n", 2}};
  const auto results =
      port->put(Table::claims, std::vector<Write>{{"a", "", &first}, {"a", "", &second}, {"b", "", &second}});
  ASSERT_EQ(results.size(), 3U);
  EXPECT_TRUE(results[0].stored());
  EXPECT_EQ(results[1].status, kConflict);
  EXPECT_TRUE(results[2].stored());
  EXPECT_EQ(put_one(*port, Table::claims, "a", second).status, kConflict);
  EXPECT_EQ(to_json(get_one(*port, Table::claims, "a").value().body), to_json(first));
}

TEST_P(StoreContract, FindsARepeatedIdAtAnyDistanceInABatch) {
  constexpr std::size_t kDistinct = 40;
  const Document body{{"n", 1}};
  Texts ids;
  for (std::size_t index = 0; index < 2 * kDistinct; ++index)
    ids.push_back(std::to_string(index < kDistinct ? index : 2 * kDistinct - 1 - index));
  std::vector<Write> writes;
  for (const auto& id : ids) writes.push_back({id, "", &body});
  const auto results = port->put(Table::marks, writes);
  for (std::size_t index = 0; index < ids.size(); ++index)
    EXPECT_EQ(results.at(index).stored(), index < kDistinct) << index;
  EXPECT_EQ(port->list({.table = Table::marks, .limit = 100}).records.size(), kDistinct);
}

TEST_P(StoreContract, ReplacesAndDeletesOnlyTheCurrentRevision) {
  for (const auto table : {Table::documents, Table::intents}) {
    const auto first = put_one(*port, table, "a", {{"old", 1}});
    const auto second = put_one(*port, table, "a", {{"new", 2}}, first.rev);
    EXPECT_TRUE(second.rev.starts_with("2-"));
    EXPECT_EQ(put_one(*port, table, "a", {}, first.rev).status, kConflict);
    EXPECT_EQ(delete_one(*port, table, "a", first.rev).status, kConflict);
    const auto record = get_one(*port, table, "a").value();
    EXPECT_EQ(record.rev, second.rev);
    EXPECT_FALSE(record.body.contains("old"));

    EXPECT_TRUE(delete_one(*port, table, "a", second.rev).stored());
    EXPECT_FALSE(get_one(*port, table, "a"));
    EXPECT_TRUE(port->list({.table = table}).records.empty());
    EXPECT_EQ(put_one(*port, table, "a", {}, second.rev).status, kConflict);
    EXPECT_EQ(delete_one(*port, table, "a", second.rev).status, kConflict);
  }
}

TEST_P(StoreContract, InsertsAgainAfterADeleteUnderANewRevision) {
  const auto first = put_one(*port, Table::intents, "a", {{"at", 1}});
  delete_one(*port, Table::intents, "a", first.rev);
  const auto again = put_one(*port, Table::intents, "a", {{"at", 1}});
  ASSERT_TRUE(again.stored());
  EXPECT_EQ(get_one(*port, Table::intents, "a").value().rev, again.rev);
  EXPECT_EQ(delete_one(*port, Table::intents, "a", first.rev).status, kConflict);
}

TEST_P(StoreContract, LosesNoUpdateBetweenThreads) {
  put_one(*port, Table::marks, "n");
  const auto add_ten = [this] {
    for (int added = 0; added < 10;) {
      const auto seen = get_one(*port, Table::marks, "n").value();
      if (put_one(*port, Table::marks, "n", {{"n", integer_at(seen.body, "n") + 1}}, seen.rev).stored())
        ++added;
    }
  };
  {
    const std::jthread first(add_ten);
    const std::jthread second(add_ten);
    add_ten();
  }
  EXPECT_EQ(integer_at(get_one(*port, Table::marks, "n").value().body, "n"), 30);
}

TEST_P(StoreContract, HoldsAnOwnRecordOfTenMegabytes) {
  auto body = counted("t", {{"ran", 1}});
  body["outputs"] = std::string(10'000'000, 'x');  // NOLINT(bugprone-string-constructor)
  const auto written = put_one(*port, Table::steps, "big", body);
  ASSERT_TRUE(written.stored());
  EXPECT_TRUE(same_value(get_one(*port, Table::steps, "big").value().body, body));
  EXPECT_TRUE(same_value(port->list({.table = Table::steps, .prefix = "b"}).records.at(0).body, body));
  EXPECT_EQ(tally_of(*port, "t"), (Counts{{"ran", 1}}));
  ASSERT_TRUE(put_one(*port, Table::steps, "big", {{"n", 1}}, written.rev).stored());
  EXPECT_EQ(to_json(get_one(*port, Table::steps, "big").value().body), R"({"n":1})");
}

TEST_P(StoreContract, TalliesStepsAndReachesThroughEveryChange) {
  const auto step = put_one(*port, Table::steps, "a", counted("t", {{"open", 1}, {"zero", 0}}));
  const auto reach = put_one(*port, Table::visits, "a", counted("t", {{"new", 5'000'000'000}, {"open", 2}}));
  put_one(*port, Table::steps, "b", counted("t2", {{"stop:depth", 1}}));
  put_one(*port, Table::steps, "plain", {{"trace", "t"}});
  put_one(*port, Table::claims, "a", counted("t", {{"open", 100}}));
  EXPECT_EQ(put_one(*port, Table::steps, "a", counted("t", {{"open", 100}})).status, kConflict);
  EXPECT_EQ(port->tally(Texts{"t2", "none", "t"}),
            (std::vector<Counts>{{{"stop:depth", 1}}, {}, {{"new", 5'000'000'000}, {"open", 3}}}));

  const auto done = put_one(*port, Table::steps, "a", counted("t", {{"done", 1}, {"open", -2}}), step.rev);
  EXPECT_EQ(tally_of(*port, "t"), (Counts{{"done", 1}, {"new", 5'000'000'000}}));
  put_one(*port, Table::steps, "a", counted("t2", {{"done", 1}}), done.rev);
  delete_one(*port, Table::visits, "a", reach.rev);
  EXPECT_EQ(port->tally(Texts{"t", "t2"}), (std::vector<Counts>{{}, {{"done", 1}, {"stop:depth", 1}}}));
}

TEST_P(StoreContract, TransactionsNestAndSeeTheirOwnWrites) {
  port->transaction([&] {
    port->transaction([&] { put_one(*port, Table::steps, "a", counted("t", {{"open", 1}})); });
    EXPECT_TRUE(get_one(*port, Table::steps, "a"));
    EXPECT_EQ(port->list({.table = Table::steps, .prefix = "a"}).records.size(), 1U);
    EXPECT_EQ(tally_of(*port, "t"), (Counts{{"open", 1}}));
    put_one(*port, Table::steps, "b", counted("t", {{"open", 1}}));
  });
  const auto failing = [&] {
    put_one(*port, Table::steps, "c", counted("t", {{"open", 1}}));
    throw std::range_error("stop");
  };
  EXPECT_THROW(port->transaction(failing), std::range_error);
  EXPECT_EQ(get_one(*port, Table::steps, "c").has_value(), !port->atomic());
  EXPECT_EQ(tally_of(*port, "t"), (Counts{{"open", port->atomic() ? 2 : 3}}));
}

}  // namespace
}  // namespace starflow::store_contract
