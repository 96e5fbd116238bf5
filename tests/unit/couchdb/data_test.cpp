#include <bit>
#include <cmath>
#include <random>

#include "fixture.hpp"
#include "ports/clock.hpp"

namespace starflow::couch_test {
namespace {

std::vector<Written> insert_all(Store& store, const std::vector<Document>& bodies) {
  std::vector<Write> writes;
  writes.reserve(bodies.size());
  for (const auto& body : bodies) writes.push_back({string_at(body, "_id"), "", &body});
  return store.put(Table::documents, writes);
}

Texts ids_of(Store& store, Query query) {
  query.limit = 1;
  Texts ids;
  do {
    const auto page = store.list(query);
    EXPECT_EQ(page.records.size(), 1U);
    for (const auto& record : page.records) ids.push_back(record.id);
    query.after = page.next;
  } while (!query.after.empty());
  return ids;
}

TEST_F(Couch, RefusesOnlyTheBadDocumentsOfABatch) {
  const auto store = couch.open();
  plant_validator(
      documents,
      "function (doc) { if (doc.bad) throw({forbidden: 'no bad ones'}); if (doc.trips) doc.no.such; }");
  const std::vector<std::pair<Document, std::string>> cases = {
      {{{"_id", "large"}, {"text", std::string(8'100'000, 'x')}}, "too_large"},
      {{{"_id", "bad"}, {"bad", true}}, "no bad ones"},
      {{{"_id", "trips"}, {"trips", true}}, "TypeError"},
      {{{"_id", "bytes"}, {"text", "\xFF"}}, "HTTP 400"},
      {{{"_id", "_design/mine"}, {"n", 1}}, "underscore"},
      {{{"_id", "gone"}, {"_deleted", true}}, "_deleted"}};
  std::vector<Document> bodies;
  for (const auto& [body, reason] : cases) {
    bodies.push_back(body);
    bodies.push_back({{"_id", fmt::format("good {}", bodies.size())}, {"n", 1}});
  }
  const auto results = insert_all(*store, bodies);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    EXPECT_EQ(results[index * 2].status, Status::refused);
    EXPECT_THAT(results[index * 2].message, HasSubstr(cases[index].second));
    EXPECT_TRUE(results[index * 2 + 1].stored());
  }
  EXPECT_EQ(store->list({}).records.size(), cases.size());
  EXPECT_TRUE(store->ready());
}

// CouchDB fails the whole request for such a throw, when its other shards may have written their part.
TEST_F(Couch, AVerdictThatCouchDbCannotReadRefusesOneDocument) {
  plant(documents, "?q=8");
  const auto store = couch.open();
  ASSERT_TRUE(put_one(*store, Table::documents, "taken").stored());
  plant_validator(documents,
                  "function (doc) {"
                  " if (!doc.bad) return;"
                  " for (var end = Date.now() + 50; Date.now() < end;);"
                  " throw({forbidden: 'no', code: 7}); }");
  std::vector<Document> bodies{{{"_id", "bad"}, {"bad", true}}, {{"_id", "taken"}, {"other", true}}};
  constexpr std::size_t kGood = 16;
  for (std::size_t index = 0; index < 2 * kGood; ++index)
    bodies.push_back({{"_id", fmt::format("good {}", index % kGood)}, {"share", 0.1}, {"whole", 2.0}});

  const auto results = insert_all(*store, bodies);
  EXPECT_EQ(results[0].status, Status::refused);
  EXPECT_THAT(results[0].message, HasSubstr("validate_doc_update"));
  EXPECT_EQ(results[1].status, Status::conflict);
  EXPECT_TRUE(results[1].in_doubt);
  for (std::size_t index = 2; index < 2 + kGood; ++index) {
    EXPECT_EQ(results[index].rev,
              get_one(*store, Table::documents, fmt::format("good {}", index - 2)).value().rev);
    EXPECT_EQ(results[index + kGood].status, Status::conflict);
  }
  EXPECT_TRUE(store->ready());
}

TEST_F(Couch, AVerdictThatCouchDbCannotReadDoesNotRefuseWhatIsStored) {
  const auto store = couch.open();
  const Document kept{{"_id", "kept"}, {"n", 1}};
  const auto rev = insert_all(*store, {kept}).at(0).rev;
  plant_validator(documents, "function () { throw(7); }");
  EXPECT_EQ(store->put(Table::documents, std::array{Write{"kept", rev, &kept}}).at(0).rev, rev);
  EXPECT_EQ(store->put(Table::documents, std::array{Write{"kept", rev, nullptr}}).at(0).status,
            Status::refused);
}

TEST_F(Couch, AVerdictThatCouchDbCannotReadOnAnOwnRecordIsAnOutage) {
  const auto store = couch.open();
  plant_validator(couch.names.own, "function () { throw(7); }");
  EXPECT_THROW(put_one(*store, Table::claims, "a"), Unavailable);
}

TEST_F(Couch, TheFirstInsertWinsAcrossRequests) {
  const auto store = couch.open();
  constexpr std::size_t kIds = 7900;
  Texts ids;
  std::vector<Document> bodies;
  for (std::size_t index = 0; index < kIds + 200; ++index) {
    ids.push_back(std::to_string(index < kIds ? index : (index - kIds) * 5 + 100));
    bodies.push_back({{"_id", ids.back()}, {"first", index < kIds}});
  }
  const auto results = insert_all(*store, bodies);
  const auto records = store->get(Table::documents, ids);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    ASSERT_EQ(results[index].status, index < kIds ? Status::stored : Status::conflict) << index;
    ASSERT_EQ(records[index].value().id, ids[index]);
    ASSERT_TRUE(flag_at(records[index].value().body, "first"));
  }
}

TEST_F(Couch, AnswersConflictForARevisionThatCannotBe) {
  const auto store = couch.open();
  EXPECT_EQ(put_one(*store, Table::documents, "a", {}, "nonsense").status, Status::conflict);
  EXPECT_EQ(delete_one(*store, Table::documents, "a", "").status, Status::conflict);
}

TEST_F(Couch, StoresADocumentAsGivenAndMakesNoIndexForIt) {
  const auto store = couch.open();
  auto body =
      parse_object(R"({"_id": "a", "no": false, "nothing": null, "pi": 3.141592653589793, "doubles": []})");
  std::mt19937_64 random(1);
  for (int count = 0; count < 2000; ++count) {
    if (const auto number = std::bit_cast<double>(random()); std::isnormal(number))
      body["doubles"].as_array().emplace_back(number);
  }
  const auto written = put_one(*store, Table::documents, "a", body);
  EXPECT_EQ(get_one(*store, Table::documents, "a").value().body, body);
  body["_rev"] = written.rev;
  EXPECT_EQ(parse_object(couch.send("GET", documents, "/a").body), body);
  EXPECT_EQ(array_at(parse_object(couch.send("GET", documents, "/_all_docs").body), "rows").size(), 1U);
}

TEST_F(Couch, GivesBackAnOwnRecordInEachOfItsForms) {
  const auto store = couch.open();
  std::mt19937_64 random(2);
  // Noise deflates little, so in base 64 the last still passes CouchDB's limit on documents.
  const std::vector<std::pair<std::size_t, std::string>> forms = {
      {4000, "body"}, {5000, "zlib"}, {8'500'000, "_attachments"}};
  for (const auto& [size, member] : forms) {
    std::string noise;
    while (noise.size() < size) noise += static_cast<char>('#' + random() % 57);
    const Document body{{"noise", noise}};
    ASSERT_TRUE(put_one(*store, Table::marks, member, body).stored());
    EXPECT_TRUE(get_one(*store, Table::marks, member).value().body == body) << member;
    EXPECT_TRUE(parse_object(couch.send("GET", couch.names.own, "/marks%2F" + member).body).contains(member));
  }
}

TEST_F(Couch, NamesAnOwnRecordThatCannotBeInflated) {
  const auto store = couch.open();
  plant(couch.names.own, "/marks%2Fa", R"({"size": 9000000000000000, "zlib": "aGVsbG8="})");
  EXPECT_THAT([&] { get_one(*store, Table::marks, "a"); },
              testing::ThrowsMessage<Unavailable>(HasSubstr("marks/a in CouchDB is damaged")));
}

TEST_F(Couch, GivesBackTextThatRepeats) {
  const auto store = couch.open();
  std::string text;
  while (text.size() < 300) text += "abc";
  put_one(*store, Table::documents, "a", {{"text", text}});
  EXPECT_EQ(string_at(get_one(*store, Table::documents, "a").value().body, "text"), text)
      << "conda-forge's CouchDB 3.3.1 corrupts data with snappy: set [couchdb] file_compression = none";
}

TEST_F(Couch, ListsADatabaseThatOthersFilled) {
  plant(documents, "");
  for (const auto* name : {"a", "b", "c", "d"})
    plant(documents, fmt::format("/_design/{}", name), R"({"dtype": "target"})");
  plant(documents, "/A",
        R"({"dtype": 7, "dataset": ["d"], "extensions": null, "data": "text", "error": "}]\\"})");
  plant(documents, "/B",
        R"({"dtype": "relation", "data": null, "target": "x", "extensions": {"star_server": 1}})");
  plant(documents, "/C", R"({"dtype": "relation", "data": {"object": {}, "target": "x"}, "target": "y"})");
  plant(documents, "/big", R"({"dtype": "target", "n": 123456789012345678901234567890})");
  plant(documents, "/deep",
        fmt::format(R"({{"dtype": "target", "n": {}{}}})", std::string(700, '['), std::string(700, ']')));
  plant(documents, "/plain", R"({"dtype": "target", "dataset": "d", "n": -107.05838981425097})");

  const auto store = couch.open();
  EXPECT_EQ(ids_of(*store, {}), (Texts{"A", "B", "C", "big", "deep", "plain"}));
  EXPECT_EQ(ids_of(*store, {.dtype = "target"}), (Texts{"big", "deep", "plain"}));
  EXPECT_EQ(ids_of(*store, {.dataset = "default"}), (Texts{"A", "B", "C", "big", "deep"}));
  EXPECT_EQ(ids_of(*store, {.link = "x"}), (Texts{"B", "C"}));
  EXPECT_TRUE(store->list({.trace = "t"}).records.empty());
  EXPECT_TRUE(store->list({.dataset = "\xFF"}).records.empty());
  EXPECT_FALSE(get_one(*store, Table::documents, "_design/a"));
  EXPECT_EQ(number_at(store->list({}).records.back().body, "n"), -107.05838981425097);

  for (const auto& record : store->get(Table::documents, Texts{"big", "deep"})) {
    EXPECT_EQ(put_one(*store, Table::documents, record.value().id, record->body, record->rev).status,
              Status::refused);
  }
  EXPECT_THAT(couch.send("GET", documents, "/big").body, HasSubstr("123456789012345678901234567890"));
}

TEST_F(Couch, ListsEventsThatOthersWrote) {
  const auto store = couch.open();
  plant(couch.names.events, "/a", R"({"timestamp": 1e300, "actorName": "x"})");
  plant(couch.names.events, "/b", R"({"timestamp": "noon", "actorName": null})");
  plant(couch.names.events, "/c", R"({"timestamp": -0.0025, "actorName": "x"})");
  EXPECT_EQ(ids_of(*store, {.table = Table::events}), (Texts{"c", "b", "a"}));
  EXPECT_EQ(ids_of(*store, {.table = Table::events, .actor = "x"}), (Texts{"c", "a"}));
}

TEST_F(Couch, AnUpdateKeepsAttachments) {
  const auto store = couch.open();
  plant(documents, "/a", R"({"_attachments": {"note": {"content_type": "text/plain", "data": "aGVsbG8="}}})");
  auto record = get_one(*store, Table::documents, "a").value();
  record.body["n"] = 1;
  ASSERT_TRUE(put_one(*store, Table::documents, "a", record.body, record.rev).stored());
  EXPECT_EQ(couch.send("GET", documents, "/a/note").body, "hello");
}

TEST_F(Couch, ReadsTheRevisionThatWinsAfterReplication) {
  const auto store = couch.open();
  ASSERT_TRUE(couch
                  .send("POST", documents, "/_bulk_docs",
                        R"({"new_edits": false, "docs": [{"_id": "a", "_rev": "9-f"},
      {"_id": "a", "_rev": "10-a"}, {"_id": "a", "_rev": "10-b"}, {"_id": "a", "_rev": "11-a", "_deleted": true}]})")
                  .ok());
  EXPECT_EQ(get_one(*store, Table::documents, "a").value().rev, "10-b");
}

TEST_F(Couch, TidyingDropsOnlyOldPartsThatNoRecordNames) {
  const auto store = couch.open();
  const auto part = [](const std::string& set) { return "/parts%2F" + set + "%2F0%2Fowner"; };
  const std::string named = new_ulid(1000);
  const std::string unnamed = new_ulid(2000);
  const std::string recent = new_ulid(SystemClock().now());
  for (const auto& set : {named, unnamed, recent}) plant(couch.names.own, part(set), R"({"zlib": ""})");
  plant(couch.names.own, "/owner", to_json(Document{{"parts", Document{{"set", named}, {"count", 1}}}}));
  store->tidy();
  EXPECT_EQ(couch.send("GET", couch.names.own, part(named)).status, 200);
  EXPECT_EQ(couch.send("GET", couch.names.own, part(unnamed)).status, 404);
  EXPECT_EQ(couch.send("GET", couch.names.own, part(recent)).status, 200);
}

TEST_F(Couch, TalliesTracesThatADictionaryWouldConfuse) {
  const auto store = couch.open();
  const Texts traces = {"é", "e\u0301", "ab", {"a\0b", 3}, "AB"};
  std::vector<Counts> expected;
  for (const auto& trace : traces) {
    const auto count = static_cast<std::int64_t>(expected.size()) + 1;
    put_one(*store, Table::steps, std::to_string(count), counted(trace, {{"open", count}}));
    expected.push_back({{"open", count}});
  }
  EXPECT_EQ(store->tally(traces), expected);
  EXPECT_EQ(store->tally(Texts{"ab", "\xFF", "ab"}), (std::vector<Counts>{expected[2], {}, expected[2]}));
}

}  // namespace
}  // namespace starflow::couch_test
