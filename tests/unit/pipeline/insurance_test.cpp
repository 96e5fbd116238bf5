#include "pipeline/insurance.hpp"

#include <gmock/gmock.h>

#include "pipeline/records.hpp"
#include "pipeline/ticket.hpp"
#include "service/dead_letters.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

struct Killed {};

class Insurance : public Bench {
 protected:
  Insurance() { add_server(); }

  void send_target() {
    send({{"_id", "t"}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}});
  }

  // Runs `event` before the first write to the table, or before the first delete from it.
  void before(Table awaited, bool deleting, std::function<void()> event) {
    answer_put = [=, this](Store& store, Table table, std::span<const Write> writes) {
      if (table == awaited && deleting == (writes.front().body == nullptr)) {
        answer_put = nullptr;
        event();
      }
      return store.put(table, writes);
    };
  }

  // As a second process does when it starts. Returns the policies that it has to wait for.
  std::vector<std::string> claim() {
    auto ids = policy_ids(newest_env());
    claim_policies(newest_env(), ids);
    return ids;
  }

  void break_off_before_the_step() {
    before(Table::steps, false, [] { throw Unavailable("an outage"); });
    EXPECT_THROW(send_target(), Unavailable);
  }

  std::size_t tickets() const { return env().bus.backlog(step_queue("watcher")); }

  std::size_t open_steps() const {
    const auto steps = env().store.list({.table = Table::steps}).records;
    return static_cast<std::size_t>(
        std::ranges::count_if(steps, [](const Record& step) { return Step::from_record(step).is_open(); }));
  }
};

TEST_P(Insurance, AProcessThatStartsDoesNotRepeatAWriteUnderWay) {
  std::size_t queued = 0;
  before(Table::timers, true, [&] {
    // The write's own, and that of opening its step.
    EXPECT_THAT(claim(), SizeIs(2));
    queued = tickets();
  });
  send_target();
  EXPECT_EQ(queued, 1U);
}

TEST_P(Insurance, AProcessThatStartsFinishesAWriteThatBrokeOff) {
  break_off_before_the_step();
  EXPECT_EQ(tickets(), 0U);
  EXPECT_THAT(claim(), IsEmpty());
  settle();
  EXPECT_EQ(call_times(), std::vector{Millis{0}});
}

TEST_P(Insurance, AWriteThatBrokeOffIsFinishedThoughItsProcessLivesAndWritesOn) {
  break_off_before_the_step();
  send({{"_id", "next"}, {"dtype", "note"}});
  pass(kMinute, kSecond);
  EXPECT_EQ(call_times(), std::vector{30 * kSecond});
  EXPECT_EQ(count(Table::timers), 0U);
}

TEST_P(Insurance, ASlowWriteStaysCoveredAndLeavesNothingBehind) {
  std::size_t policies = 0;
  before(Table::documents, false, [&] {
    pass(10 * kMinute, kSecond);
    policies = count(Table::timers);
  });
  send_target();
  EXPECT_EQ(policies, 1U);
  EXPECT_EQ(count(Table::timers), 0U);
  EXPECT_THAT(calls, SizeIs(1));
}

TEST_P(Insurance, ASlowWriteIsFinishedThoughItLandsAfterItsProcessHasDied) {
  answer_put = [this](Store& store, Table table, std::span<const Write> writes) {
    if (table != Table::documents) return store.put(table, writes);
    answer_put = nullptr;
    pass(59 * kSecond, kSecond);
    env().bus.withdraw(env().bus.presence());
    pass(20 * kSecond, kSecond);
    store.put(table, writes);
    // Unlike an outage, this leaves the process no chance to insure again.
    throw Killed();
  };
  EXPECT_THROW(send_target(), Killed);
  pass(kMinute, kSecond);
  EXPECT_THAT(calls, SizeIs(1));
}

TEST_P(Insurance, AWriteThatBreaksOffAfterItsPolicyWasPaidIsInsuredAgain) {
  before(Table::documents, false, [&] {
    env().bus.withdraw(env().bus.presence());
    settle_policy(newest_env(), env().store.list({.table = Table::timers}).records.at(0));
    EXPECT_EQ(count(Table::timers), 0U);
    before(Table::steps, false, [] { throw Unavailable("an outage"); });
  });
  EXPECT_THROW(send_target(), Unavailable);
  pass(kMinute, kSecond);
  EXPECT_THAT(calls, SizeIs(1));
}

TEST_P(Insurance, APolicyThatCannotBeDeletedIsNotPutOffForEver) {
  before(Table::timers, true, [] { throw Unavailable("an outage"); });
  send_target();
  EXPECT_EQ(count(Table::timers), 1U);
  pass(kMinute, kSecond);
  EXPECT_EQ(count(Table::timers), 0U);
}

TEST_P(Insurance, AStepIsRunThoughItsInputChangesBeforeTheWriteIsRepeated) {
  const auto page = [](int number) { return Document{{"_id", "p"}, {"dtype", "page"}, {"n", number}}; };
  send(page(1));
  before(Table::traces, false, [] { throw Unavailable("an outage"); });
  EXPECT_THROW(patch(page(2)), Unavailable);
  patch(page(3));
  pass(kMinute, kSecond);
  EXPECT_THAT(calls, testing::Contains(testing::Field(&Call::input, testing::Truly([](const Document& input) {
                return input.at("n") == 2;
              }))));
  EXPECT_EQ(open_steps(), 0U);
}

TEST_P(Insurance, AStepEndsThoughItsInputIsDeletedBeforeTheWriteIsRepeated) {
  before(Table::traces, false, [] { throw Unavailable("an outage"); });
  EXPECT_THROW(send_target(), Unavailable);
  EXPECT_EQ(open_steps(), 1U);
  remove_one(env().store, Table::documents, "t");
  pass(kMinute, kSecond);
  EXPECT_EQ(open_steps(), 0U);
}

// With its record and one step done, it would read as complete until the repeat opened the other.
TEST_P(Insurance, ATraceWithHalfItsFirstStepsWaitsForTheRepeatButNotForEver) {
  add_idle_actor("one", "new.note");
  add_idle_actor("other", "new.note");
  answer_put = [this](Store& store, Table table, std::span<const Write> writes) {
    if (table != Table::steps) return store.put(table, writes);
    answer_put = nullptr;
    store.put(table, writes.first(1));
    throw Unavailable("half of the batch has landed");
  };
  EXPECT_THROW(send({{"_id", "n"}, {"dtype", "note"}}), Unavailable);
  remove_one(env().store, Table::documents, "n");
  const auto queued = [this] {
    return env().bus.backlog(step_queue("one")) + env().bus.backlog(step_queue("other"));
  };
  // A process that starts must not cut either period short.
  EXPECT_THAT(claim(), IsEmpty());
  pass(45 * kSecond, kSecond);
  EXPECT_THAT(claim(), IsEmpty());
  EXPECT_EQ(count(Table::traces), 0U);
  EXPECT_EQ(queued(), 0U);
  pass(30 * kSecond, kSecond);
  EXPECT_EQ(count(Table::traces), 1U);
  EXPECT_EQ(queued(), 1U);
  EXPECT_EQ(count(Table::timers), 0U);
}

TEST_P(Insurance, AReplayedStepIsRunThoughTheReplayBreaksOff) {
  act = [](Context&) { throw Failure::permanent("no"); };
  send_target();
  const std::string letter = env().store.list({.table = Table::dead_letters}).records.at(0).id;
  act = [](Context&) {};
  answer_put = [this](Store& store, Table table, std::span<const Write> writes) {
    auto written = store.put(table, writes);
    if (table != Table::steps) return written;
    answer_put = nullptr;
    throw Unavailable("the reply is lost");
  };
  EXPECT_THROW(replay_dead_letter(env(), letter, false), Unavailable);
  pass(kMinute, kSecond);
  EXPECT_THAT(calls, SizeIs(2));
  EXPECT_EQ(open_steps(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Ports, Insurance, testing::Values("memory"));

}  // namespace
}  // namespace starflow
