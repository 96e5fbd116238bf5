#include "unit/actors/support.hpp"

namespace starflow {
namespace {

test::Given pivot_setting() {
  return {.options = parse_object(R"({"rules": [
            {"predicate": "owns", "end": "target", "field": "sites", "actor": "fetch"},
            {"predicate": "owns", "end": "source", "field": "_id", "actor": "look"},
            {"predicate": "uses", "end": "source", "field": "absent", "actor": "look"}]})"),
          .stored = {parse_object(R"({"_id": "s"})"),
                     parse_object(R"({"_id": "t", "data": {"sites": ["a.test", 3, "a.test", "b.test"]}})")}};
}

test::Result pivot_on(std::string_view predicate, std::string_view source) {
  return test::run(builtin("graph-pivot"),
                   {{"dtype", "relation"}, {"source", source}, {"target", "t"}, {"predicate", predicate}},
                   pivot_setting());
}

TEST(GraphPivot, MakesTargetsFromRelationsOfEitherGeneration) {
  const auto targets = pivot_on("owns", "s").targets;
  EXPECT_EQ(json::array(targets.begin(), targets.end()),
            parse_json(R"([{"actor": "fetch", "target": "a.test"}, {"actor": "fetch", "target": "b.test"},
                           {"actor": "look", "target": "s"}])"));
  const auto versioned =
      parse_object(R"({"dtype": "relation", "data": {"subject": "s", "object": "t", "predicate": "owns"}})");
  EXPECT_EQ(test::run(builtin("graph-pivot"), versioned, pivot_setting()).targets, targets);
}

TEST(GraphPivot, SaysWhyARuleGaveNothing) {
  const auto dangling = pivot_on("owns", "gone");
  EXPECT_EQ(dangling.targets.size(), 2U);
  EXPECT_EQ(dangling.events.at(0).details, "the source \"gone\" is not stored");
  EXPECT_EQ(pivot_on("uses", "s").events.at(0).details, "the source \"s\" has no text in absent");
}

TEST(GraphPivot, TakesOnlyThePredicatesOfItsRules) {
  const auto actor = builtin("graph-pivot");
  actor.create(pivot_setting().options.value_or(Document()));
  EXPECT_TRUE(actor.where({{"predicate", "owns"}}));
  EXPECT_FALSE(actor.where({{"predicate", "derived-from"}}));
  EXPECT_THAT(pivot_on("derived-from", "s").targets, ::testing::IsEmpty());
}

}  // namespace
}  // namespace starflow
