#include "gates/gate.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "gates/reply_shelf.hpp"
#include "starflow/testing.hpp"
#include "support/manual_clock.hpp"
#include "support/memory_store.hpp"

namespace starflow {
namespace {

Millis at_time(std::string_view text) { return parse_time(text).value_or(-1); }

struct GateTest : testing::Test {
  Gate gate(const std::vector<std::string>& quotas) {
    std::vector<Quota> parsed;
    for (const auto& text : quotas) parsed.push_back(Quota::parse(text).value_or(Quota()));
    return {"paid", parsed, &store, clock};
  }
  static int payments(Gate&& gate) {
    int paid = 0;
    while (!gate.pay()) ++paid;
    return paid;
  }
  static Millis until(const std::optional<Hold>& hold) { return hold ? hold->until : 0; }

  MemoryStore store;
  ManualClock clock{at_time("2028-02-29T23:58:30Z")};
};

TEST_F(GateTest, PeriodsFollowTheUtcCalendar) {
  EXPECT_EQ(end_of(Period::minute, clock.now()), at_time("2028-02-29T23:59:00Z"));
  EXPECT_EQ(start_of(Period::hour, clock.now()), at_time("2028-02-29T23:00:00Z"));
  EXPECT_EQ(start_of(Period::month, clock.now()), at_time("2028-02-01"));
  EXPECT_EQ(end_of(Period::month, clock.now()), at_time("2028-03-01"));
  EXPECT_EQ(end_of(Period::month, at_time("2028-12-01")), at_time("2029-01-01"));
}

TEST_F(GateTest, EachOfSeveralQuotasHoldsAndRenews) {
  const std::vector<std::string> quotas = {"4/minute", "6 / Day"};
  EXPECT_EQ(payments(gate(quotas)), 4);
  EXPECT_EQ(until(gate(quotas).check()), at_time("2028-02-29T23:59:00Z"));
  clock.advance(30'000);
  EXPECT_EQ(payments(gate(quotas)), 2);
  EXPECT_EQ(until(gate(quotas).check()), at_time("2028-03-01"));
  clock.advance(60'000);
  EXPECT_EQ(payments(gate(quotas)), 4);
  EXPECT_EQ(payments(gate({"5/month"})), 1);
}

TEST_F(GateTest, NothingIsChargedInThePeriodsLastMoment) {
  clock.set(at_time("2028-03-01") - 500);
  EXPECT_EQ(until(gate({"9/day"}).pay()), at_time("2028-03-01"));
}

TEST_F(GateTest, AClockThatIsBehindRenewsNothing) {
  clock.set(at_time("2028-03-01T00:00:01Z"));
  EXPECT_EQ(payments(gate({"3/day"})), 3);
  clock.advance(-10'000);
  EXPECT_EQ(payments(gate({"3/day"})), 0);
}

TEST_F(GateTest, ProcessesShareOneQuota) {
  std::atomic<int> paid = 0;
  std::vector<std::jthread> processes(4);
  for (auto& process : processes) process = std::jthread([&] { paid += payments(gate({"150/day"})); });
  processes.clear();
  EXPECT_EQ(paid, 150);
}

TEST_F(GateTest, APauseReachesOtherProcessesAndOnlyThatForAKeyEndsWithAStart) {
  Gate one = gate({});
  Gate other = gate({});
  EXPECT_FALSE(one.check() || other.check());
  const Millis end = one.pause("busy", 10).until;
  one.pause("less busy", 1);
  clock.advance(200);
  EXPECT_EQ(until(other.check()), end);
  EXPECT_EQ(until(gate({}).check()), end);
  EXPECT_EQ(one.refuse_key("no").until, at_time("2028-03-01"));
  clock.advance(10'000);
  EXPECT_TRUE(other.check());
  EXPECT_FALSE(gate({}).check());
}

TEST_F(GateTest, PausesGrowOnlyWhileNothingSucceeds) {
  Gate limited = gate({});
  const auto pause = [&] {
    const Millis span = limited.pause("busy", 1).until - clock.now();
    clock.advance(span);
    return span;
  };
  for (int i = 0; i < 20; ++i) EXPECT_EQ(pause(), 1000);
  for (int i = 0; i < 4; ++i) pause();
  EXPECT_GT(pause(), 60'000);
  limited.note_success();
  EXPECT_EQ(pause(), 1000);
}

TEST_F(GateTest, RepliesExpire) {
  ReplyShelf shelf(&store, clock);
  shelf.keep("short", {{"n", 1}}, 1000);
  shelf.keep("long", {{"n", 2}}, 5000);
  clock.advance(2000);
  expire_replies(store, clock.now(), [] { return false; });
  EXPECT_FALSE(shelf.find("short", 5000));
  EXPECT_TRUE(shelf.find("long", 5000));
  EXPECT_FALSE(shelf.find("long", 1000));
}

TEST(RetryAfter, IsReportedToAnActorsOwnTests) {
  const ActorDefinition actor{
      .create = from_function([](Context&) { throw RetryAfter("busy", std::chrono::minutes(1)); })};
  EXPECT_EQ(test::run(actor, {{"dtype", "note"}}).retry_after, std::chrono::seconds(60));
}

}  // namespace
}  // namespace starflow
