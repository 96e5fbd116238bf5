#include "unit/actors/support.hpp"

namespace starflow {
namespace {

test::Result run_function(std::function<void(Context&)> function, const test::Given& given = {}) {
  return test::run({.create = from_function(std::move(function))},
                   {{"_id", "m1"}, {"dtype", "message"}, {"dataset", "demo"}}, given);
}

void output_one_of_each(Context& step) {
  const auto id = step.emit({{"dtype", "user"}}, {.key = "ann", .predicate = "account-of"});
  step.relate({.source = "m1", .target = id, .predicate = "mentions"});
  step.update({{"seen", true}});
  step.target({{"actor", "whois"}});
  step.tell("notify", {{"dtype", "note"}});
  step.event("looked", "twice");
}

TEST(ActorTesting, RecordsEveryKindOfOutput) {
  const auto result = run_function(output_one_of_each);
  EXPECT_FALSE(result.failure);
  EXPECT_EQ(result.emitted.at(0).predicate, "account-of");
  EXPECT_EQ(result.relations.at(0).target, "user:demo:ann");
  EXPECT_EQ(to_json(result.updates.at(0)), R"({"seen":true,"_id":"m1","dtype":"message"})");
  EXPECT_EQ(text(result.targets.at(0), "actor"), "whois");
  EXPECT_EQ(result.told.at(0).actor, "notify");
  EXPECT_EQ(to_json(result.events.at(0).details), "\"twice\"");
}

TEST(ActorTesting, KeepsOnlyEventsAfterAFailure) {
  const auto result = run_function([](Context& step) {
    output_one_of_each(step);
    throw std::runtime_error("broken");
  });
  EXPECT_TRUE(result.failure && result.failure->retry());
  EXPECT_EQ(result.events.size(), 1U);
  EXPECT_TRUE(result.emitted.empty() && result.relations.empty() && result.updates.empty() &&
              result.targets.empty() && result.told.empty());
}

TEST(ActorTesting, GivesReadableIdsAndWantsADtype) {
  const auto result = run_function([](Context& step) {
    EXPECT_EQ(step.emit({{"dtype", "a"}}), "a:demo:#1");
    EXPECT_EQ(step.emit({{"dtype", "a"}, {"dataset", "other"}}, {.key = "k"}), "a:other:k");
    EXPECT_EQ(step.emit({{"dtype", "a"}, {"_id", "own"}}, {.key = "k"}), "own");
    step.emit({{"name", "no dtype"}});
  });
  EXPECT_TRUE(result.failure && !result.failure->retry());
}

TEST(ActorTesting, AnswersFromWhatIsGiven) {
  const test::Given given{.stored = {Document{{"_id", "d1"}}},
                          .in_scope = [](std::string_view subject) { return subject == "a.test"; },
                          .actors = {"whois"}};
  const auto ask = [](Context& step) {
    EXPECT_TRUE(step.fetch("d1") && step.in_scope("a.test") && step.has_actor("whois"));
    EXPECT_FALSE(step.fetch("d2") || step.in_scope("b.test") || step.has_actor("dig") || step.document());
  };
  EXPECT_FALSE(run_function(ask, given).failure);
  EXPECT_THROW(test::run(builtin("url-extractor"), {}, {.options = Document{{"a", 1}}}), std::runtime_error);
}

}  // namespace
}  // namespace starflow
