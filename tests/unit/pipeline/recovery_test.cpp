// Direct writes and deletes that break off, or stall, at each of their writes.
#include <gmock/gmock.h>

#include "model/ids.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/traces/control.hpp"
#include "pipeline/traces/status.hpp"
#include "service/dead_letters.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using testing::SizeIs;

class Recovery : public Bench {
 protected:
  Recovery() { add_server(); }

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

  void break_off_before(Table table, bool deleting = false) {
    before(table, deleting, [] { throw Unavailable("an outage"); });
  }

  TraceState state_of(const std::string& root) {
    return read_statuses(env(), {trace_id_for(root)}).front().state;
  }
};

TEST_P(Recovery, AWriteUnderWayIsLeftToItsProcess) {
  bool left = false;
  before(Table::documents, false,
         [&] { left = redo_intents(newest_env(), clock.now()) && count(Table::documents) == 0; });
  send_target();
  EXPECT_TRUE(left);
  EXPECT_EQ(count(Table::intents), 0U);
}

TEST_P(Recovery, AWriteIsRedoneOnceItsProcessIsGone) {
  for (const Table table : {Table::documents, Table::traces, Table::steps}) {
    break_off_before(table);
    const std::string id(table_name(table));
    EXPECT_THROW(send({{"_id", id}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}}),
                 Unavailable);
    crash();
    sweep();
    EXPECT_EQ(state_of(id), TraceState::complete) << id;
  }
  EXPECT_THAT(calls, SizeIs(3));
  EXPECT_EQ(count(Table::intents), 0U);
}

TEST_P(Recovery, OrOnceItIsOldThoughItsProcessLives) {
  break_off_before(Table::steps);
  EXPECT_THROW(send_target(), Unavailable);
  jump(kMinute);
  sweep();
  EXPECT_THAT(calls, SizeIs(1));
  EXPECT_EQ(count(Table::intents), 0U);
}

TEST_P(Recovery, AStalledWriteThatIsRedoneMeanwhileRunsItsActorOnce) {
  before(Table::documents, false, [&] {
    jump(kMinute);
    sweep();
    EXPECT_THAT(calls, SizeIs(1));
  });
  send_target();
  EXPECT_THAT(calls, SizeIs(1));
  EXPECT_EQ(count(Table::intents), 0U);
}

TEST_P(Recovery, ARedoDoesNotBringBackWhatWasDeletedSince) {
  break_off_before(Table::intents, true);
  EXPECT_THROW(send_target(), Unavailable);
  jump(kSecond);
  EXPECT_TRUE(delete_document(env(), "t"));
  jump(kMinute);
  sweep();
  EXPECT_EQ(count(Table::documents), 0U);
  EXPECT_EQ(count(Table::dead_letters), 1U);
}

TEST_P(Recovery, AStepIsRunThoughItsInputChangesBeforeTheWriteIsRedone) {
  const auto page = [](int number) { return Document{{"_id", "p"}, {"dtype", "page"}, {"n", number}}; };
  send(page(1));
  break_off_before(Table::steps);
  EXPECT_THROW(patch(page(2)), Unavailable);
  patch(page(3));
  EXPECT_THAT(map_to(calls, [](const Call& call) { return call.input.at("n").as_int64(); }),
              testing::UnorderedElementsAre(2, 3));
}

TEST_P(Recovery, ARedoneUpdateDoesNotOverwriteALaterOne) {
  const auto page = [](int number) { return Document{{"_id", "p"}, {"dtype", "page"}, {"n", number}}; };
  const auto redone = [&] {
    jump(kMinute);
    sweep();
    return get_one(env().store, Table::documents, "p").value_or(Record{}).body.at("n");
  };
  send(page(1));
  break_off_before(Table::documents);
  EXPECT_THROW(patch(page(2)), Unavailable);
  EXPECT_EQ(redone(), 2);
  break_off_before(Table::intents, true);
  EXPECT_THROW(patch(page(3)), Unavailable);
  patch(page(4));
  EXPECT_EQ(redone(), 4);
}

TEST_P(Recovery, ATraceWithHalfItsFirstStepsRunsUntilItHasThemAll) {
  add_idle_actor("one", "new.note");
  add_idle_actor("other", "new.note");
  answer_put = [this](Store& store, Table table, std::span<const Write> writes) {
    if (table != Table::steps) return store.put(table, writes);
    answer_put = nullptr;
    store.put(table, writes.first(1));
    throw Unavailable("half of the batch has landed");
  };
  EXPECT_THROW(send({{"_id", "n"}, {"dtype", "note"}}), Unavailable);
  Step first = Step::from_record(env().store.list({.table = Table::steps}).records.at(0));
  first.become(StepState::done);
  save_steps(env(), {&first});
  EXPECT_EQ(state_of("n"), TraceState::running);
  delete_document(env(), "n");
  settle();
  EXPECT_EQ(count(Table::steps), 2U);
}

TEST_P(Recovery, ADeleteThatBreaksOffIsFinished) {
  for (const Table table : {Table::documents, Table::origins}) {
    send_target();
    send_target();
    break_off_before(table, true);
    EXPECT_THROW(delete_document(env(), "t"), Unavailable);
    sweep();
    EXPECT_EQ(count(Table::documents) + count(Table::origins), 0U) << table_name(table);
  }
  EXPECT_THAT(calls, SizeIs(2));
}

TEST_P(Recovery, AnActorsUpdateDoesNotUndoADeleteThatBrokeOff) {
  act = [&](Context& step) {
    break_off_before(Table::documents, true);
    EXPECT_THROW(delete_document(env(), "t"), Unavailable);
    step.update({{"seen", true}});
  };
  send_target();
  EXPECT_THAT(calls, SizeIs(1));
  EXPECT_EQ(count(Table::documents) + count(Table::dead_letters), 0U);
}

TEST_P(Recovery, AReplayedStepIsRunThoughTheReplayBreaksOff) {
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
  EXPECT_EQ(state_of("t"), TraceState::running);
  sweep();
  EXPECT_THAT(calls, SizeIs(2));
  EXPECT_EQ(state_of("t"), TraceState::complete);
}

TEST_P(Recovery, AContinueThatBreaksOffIsFinished) {
  send({{"_id", "t"}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}, {"delay", 5}});
  cancel_trace(env(), trace_id_for("t"));
  break_off_before(Table::steps);
  EXPECT_THROW(continue_trace(env(), trace_id_for("t"), {}), Unavailable);
  EXPECT_EQ(state_of("t"), TraceState::running);
  pass(kMinute, kSecond);
  EXPECT_EQ(call_times(), std::vector{5 * kSecond});
}

INSTANTIATE_TEST_SUITE_P(Ports, Recovery, testing::Values("memory"));

}  // namespace
}  // namespace starflow
