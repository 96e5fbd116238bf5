#include <gmock/gmock.h>

#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/timers/schedules.hpp"
#include "pipeline/traces/expiry.hpp"
#include "pipeline/traces/status.hpp"
#include "ports/records.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using testing::ElementsAre;

Document one_shot(std::string_view id, Millis delay = 0) {
  return {{"_id", id},
          {"dtype", "target"},
          {"actor", "watcher"},
          {"target", "example.org"},
          {"delay", delay / kSecond}};
}

Document hourly() {
  Document target = one_shot("hourly", kHour);
  target["recurring"] = true;
  return target;
}

TraceStatus verdict_on(const Env& env, std::string_view root_id) {
  return read_statuses(env, {trace_id_for(root_id)}).front();
}

class Schedule : public Bench {};
class Delay : public Bench {};
class Expiry : public Bench {
 protected:
  void expire_after(Millis span) {
    jump(span);
    expire(env(), [] { return false; });
  }
};

TEST_P(Schedule, FiresAtOnceAndThenEveryDelayEachInATraceOfItsOwn) {
  send(hourly());
  pass(2 * kHour + 50 * kMinute);
  EXPECT_THAT(call_times(), ElementsAre(0, kHour, 2 * kHour));
  EXPECT_EQ(count(Table::traces), 3);
}

TEST_P(Schedule, SubmittedTwiceAndRestartedThriceFiresOnceAnHour) {
  send(hourly());
  pass(20 * kMinute);
  send(hourly());
  for (int restarts = 0; restarts < 3; ++restarts) {
    restart();
    pass(kHour);
  }
  EXPECT_THAT(call_times(), ElementsAre(0, kHour, 2 * kHour, 3 * kHour));
}

TEST_P(Schedule, FiringsMissedWhileDownCollapseIntoOne) {
  send(hourly());
  clock.advance(5 * kHour + 30 * kMinute);
  restart();
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, 5 * kHour + 30 * kMinute, 6 * kHour));
}

TEST_P(Schedule, ANewDelayCountsFromTheLastFiring) {
  send(hourly());
  pass(10 * kMinute);
  patch({{"_id", "hourly"}, {"dtype", "target"}, {"delay", 1200}});
  pass(30 * kMinute);
  send(hourly());
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, 20 * kMinute, 40 * kMinute, 100 * kMinute));
}

TEST_P(Schedule, DeletingTheTargetEndsIt) {
  send(hourly());
  delete_document(env(), "hourly");
  pass(2 * kHour);
  EXPECT_THAT(call_times(), ElementsAre(0));
  EXPECT_EQ(count(Table::schedules), 0);
}

TEST_P(Schedule, AClockThatJumpsAheadFiresItOnce) {
  send(hourly());
  jump(365 * kDay);
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, 365 * kDay, 365 * kDay + kHour));
}

TEST_P(Schedule, AClockThatJumpsBackDelaysItByOnePeriodAtMost) {
  send(hourly());
  jump(-kDay);
  pass(2 * kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, kHour - kDay, 2 * kHour - kDay));
}

TEST_P(Schedule, TwoServersFireItOnce) {
  add_server();
  send(hourly());
  pass(kHour);
  restart();
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, kHour, 2 * kHour));
}

TEST_P(Schedule, AnEmittedOneKeepsItsDepthPathAndScope) {
  act = [](Context& step) {
    if (!is_recurring(step.input())) step.target(hourly());
  };
  Document root = one_shot("root");
  const Document scope{{"allow", json::array{json::string("example.org")}}};
  set_lineage(root, {{"max_depth", 3}, {"scope", scope}});
  send(root);
  pass(kHour);
  ASSERT_THAT(call_times(), ElementsAre(0, 0, kHour));
  for (const Call& firing : std::span(calls).subspan(1)) {
    EXPECT_EQ(firing.lineage.depth, 1);
    EXPECT_EQ(firing.lineage.budgets.max_depth, 3);
    EXPECT_THAT(firing.lineage.actor_path, ElementsAre("seed", "watcher"));
    EXPECT_EQ(firing.lineage.scope, Scope::from_json(scope));
    EXPECT_NE(firing.lineage.trace_id, trace_id_for("root"));
  }
}

TEST_P(Schedule, AWriterThatIsLateWithAnOlderTargetLeavesTheNewerPeriod) {
  send(hourly());
  patch({{"_id", "hourly"}, {"dtype", "target"}, {"delay", 1200}});
  env().store.transaction([&] { sync_schedules(env(), {{hourly(), calls.at(0).lineage}}); });
  pass(40 * kMinute);
  EXPECT_THAT(call_times(), ElementsAre(0, 20 * kMinute, 40 * kMinute));
}

TEST_P(Schedule, AWriterThatIsLateWithAOneShotLeavesTheTargetScheduled) {
  send(hourly());
  env().store.transaction([&] { sync_schedules(env(), {{one_shot("hourly"), calls.at(0).lineage}}); });
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, kHour));
}

TEST_P(Schedule, TheFirstStartAdoptsStoredRecurringTargetsAndNoOthers) {
  put_records(env().store, Table::documents,
              {{.id = "hourly", .body = hourly()}, {.id = "once", .body = one_shot("once")}});
  settle();
  restart();
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(0, kHour));
}

TEST_P(Delay, AOneShotWaitsThroughARestartWithItsTraceRunning) {
  send(one_shot("later", 30 * kMinute));
  pass(20 * kMinute);
  restart();
  EXPECT_EQ(verdict_on(env(), "later").state, TraceState::running);
  pass(kHour);
  EXPECT_THAT(call_times(), ElementsAre(30 * kMinute));
  EXPECT_EQ(verdict_on(env(), "later").state, TraceState::complete);
}

TEST_P(Delay, RetriesWaitLongerEachTimeAndEndInADeadLetter) {
  act = [](Context&) { throw Failure::retryable("busy"); };
  send(one_shot("root"));
  pass(kMinute, kSecond);
  EXPECT_THAT(call_times(), ElementsAre(0, kSecond, 3 * kSecond, 7 * kSecond, 15 * kSecond));
  EXPECT_EQ(count(Table::dead_letters), 1);
  EXPECT_EQ(verdict_on(env(), "root").state, TraceState::failed);
}

TEST_P(Delay, AnOutageUsesUpNoAttempts) {
  settings.retry.attempts = 1;
  act = [this](Context& step) {
    store_down = calls.size() <= 3;
    step.fetch("root");
    step.emit({{"dtype", "finding"}});
  };
  send(one_shot("root"));
  EXPECT_EQ(calls.size(), 4);
  EXPECT_EQ(count(Table::dead_letters), 0);
  EXPECT_EQ(count_of(verdict_on(env(), "root").counts, "new"), 1);
}

TEST_P(Expiry, EndedTracesAndOldEventsGoAndDocumentsStay) {
  act = [](Context& step) {
    step.emit({{"dtype", "finding"}}, {.key = "same"});
    step.event("looked", "");
  };
  expire_after(kDay);
  send(one_shot("first"));
  send(one_shot("second"));
  const auto bookkeeping = {Table::traces, Table::steps, Table::claims, Table::visits, Table::events};
  expire_after(29 * kDay);
  for (const Table table : bookkeeping) EXPECT_GT(count(table), 0) << table_name(table);
  expire_after(2 * kDay);
  for (const Table table : bookkeeping) EXPECT_EQ(count(table), 0) << table_name(table);
  // Two targets, the finding, and a relation from each.
  EXPECT_EQ(count(Table::documents), 5);
}

TEST_P(Expiry, ARunningTraceStays) {
  send(one_shot("later", 40 * kDay));
  expire_after(35 * kDay);
  jump(5 * kDay);
  EXPECT_THAT(call_times(), ElementsAre(40 * kDay));
  EXPECT_EQ(verdict_on(env(), "later").trace.root_id, "later");
}

TEST_P(Expiry, AFailedStepStaysForAsLongAsItsDeadLetter) {
  act = [](Context&) { throw Failure::permanent("broken"); };
  send(one_shot("root"));
  expire_after(35 * kDay);
  EXPECT_EQ(verdict_on(env(), "root").state, TraceState::failed);
  remove_records(env().store, Table::dead_letters, env().store.list({.table = Table::dead_letters}).records);
  expire_after(kDay);
  EXPECT_EQ(count(Table::steps) + count(Table::traces), 0);
}

auto both_ports() { return testing::Values("memory", "sqlite"); }
std::string ports_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(On, Schedule, both_ports(), ports_name);
INSTANTIATE_TEST_SUITE_P(On, Delay, both_ports(), ports_name);
INSTANTIATE_TEST_SUITE_P(On, Expiry, both_ports(), ports_name);

}  // namespace
}  // namespace starflow
