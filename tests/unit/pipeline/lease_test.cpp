// Doubled and lost tickets, and runners that die.
#include <gmock/gmock.h>

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/traces/control.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class Leases : public Bench {
 protected:
  // Leaves its ticket on the queue.
  void queue_target(const std::string& id = "t") {
    const Document target{{"_id", id}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}};
    Message source = local_source(kIngestKey, target, to_json(target));
    std::vector<Item> items;
    items.push_back(make_item(target, source, settings, clock.now()));
    submit(env(), items);
  }

  Jobs begin_on(const Env& server, StepStage& its_stage) {
    auto tickets = its_stage.keeps_tickets() ? its_stage.take_kept() : server.bus.receive(queue, 100, {});
    return its_stage.begin(tickets);
  }

  // Runs all that there is, and dies at the step on "poison". False if it gets through.
  bool run_until_it_dies() {
    for (int round = 0; round < 100; ++round) {
      const Jobs jobs = begin_on(env(), stage());
      for (const auto& job : jobs) {
        if (job->step().input_id == "poison") return true;
        job->finish({});
      }
      stage().finish(jobs);
    }
    return false;
  }

  const std::string queue = step_queue("watcher");
};

class SharedQueue : public Leases {
 protected:
  SharedQueue() { add_server(); }
};

TEST_P(SharedQueue, ASecondTicketDoesNotRunAStepAgain) {
  queue_target();
  const Jobs running = begin_on(env(), stage());
  ASSERT_THAT(running, SizeIs(1));
  sweep_queue(newest_env(), queue, clock.now());
  EXPECT_EQ(env().bus.backlog(queue), 1U);
  EXPECT_THAT(begin_on(newest_env(), newest_stage()), IsEmpty());
  EXPECT_EQ(env().bus.backlog(queue), 0U);
}

TEST_P(SharedQueue, AJobThatACancelInterruptedLeavesTheReopenedStepAlone) {
  queue_target();
  const Jobs interrupted = begin_on(env(), stage());
  cancel_trace(env(), trace_id_for("t"));
  continue_trace(env(), trace_id_for("t"), {});
  interrupted.at(0)->end_as(Job::Ending::put_off);
  const auto revision = [&] { return get_one(env().store, Table::steps, interrupted.at(0)->step().id)->rev; };
  const std::string reopened = revision();
  stage().finish(interrupted);
  EXPECT_EQ(revision(), reopened);
  settle();
  EXPECT_THAT(calls, SizeIs(1));
}

TEST_P(Leases, AStepThatItsOwnBatchReachesByABetterWayRunsOnce) {
  const auto lead_to = [](const std::shared_ptr<Job>& job, const std::vector<std::string>& ids) {
    for (const auto& id : ids) job->context().target({{"_id", id}, {"actor", "watcher"}, {"target", id}});
    job->finish({});
    return job;
  };
  const auto next = [&] { return begin_on(env(), stage()); };
  queue_target();
  stage().finish({lead_to(next().at(0), {"long", "short"})});
  const Jobs ways = next();
  stage().finish({lead_to(ways.at(0), {"between"})});
  stage().finish({lead_to(next().at(0), {"both"})});
  stage().finish({lead_to(ways.at(1), {"both"}), lead_to(next().at(0), {"last"})});
  settle();
  sweep();
  ASSERT_THAT(calls, SizeIs(1));
  EXPECT_EQ(id_of(calls.front().input), "last");
}

TEST_P(Leases, TheSweepReplacesALostTicketAndDoesNotDoubleABacklog) {
  queue_target();
  sweep_queue(env(), queue, clock.now());
  const auto tickets = env().bus.receive(queue, 10, {});
  ASSERT_THAT(tickets, SizeIs(1));
  env().bus.ack(queue, std::span(&tickets.front().tag, 1));
  settle();
  EXPECT_THAT(calls, IsEmpty());
  sweep();
  EXPECT_THAT(calls, SizeIs(1));
}

TEST_P(Leases, AnInputThatKillsItsProcessIsADeadLetterAfterItsAttemptsAndAlone) {
  settings.retry.attempts = 4;
  for (int i = 0; i < 40; ++i) queue_target(i == 20 ? "poison" : std::to_string(i));
  int deaths = 0;
  for (; deaths < 10 && run_until_it_dies(); ++deaths) crash();
  EXPECT_EQ(deaths, 4);
  const auto letters = env().store.list({.table = Table::dead_letters}).records;
  ASSERT_THAT(letters, SizeIs(1));
  EXPECT_THAT(string_at(letters.front().body, "message"), testing::HasSubstr("poison after 4 attempts"));
  EXPECT_THAT(env().store.list({.table = Table::steps, .list = queue}).records, IsEmpty());
}

TEST_P(Leases, AnOrderlyEndIsNoCrash) {
  settings.retry.attempts = 1;
  queue_target();
  for (int stops = 0; stops < 5; ++stops) {
    EXPECT_THAT(begin_on(env(), stage()), SizeIs(1));
    stage().end_leases();
    crash();
  }
  EXPECT_EQ(count(Table::dead_letters), 0U);
}

TEST(Quarantine, ALastAttemptWaitsForAllOthersAndKeepsThemOut) {
  Quarantine quarantine;
  auto other = quarantine.admit();
  EXPECT_FALSE(quarantine.admit_suspect(0));
  auto reservation = quarantine.reserve();
  EXPECT_FALSE(quarantine.admit());
  other.reset();
  auto alone = quarantine.admit_suspect(0);
  EXPECT_TRUE(alone);
  reservation.reset();
  EXPECT_FALSE(quarantine.admit() || quarantine.admit_suspect(3) || quarantine.admit_suspect(0));
  alone.reset();
  EXPECT_TRUE(quarantine.admit());
}

TEST(StepStates, AMoveThatTheProtocolDoesNotHaveIsRefused) {
  Step step{.state = StepState::done};
  EXPECT_THROW(step.become(StepState::ran), std::logic_error);
  EXPECT_EQ(step.state, StepState::done);
}

INSTANTIATE_TEST_SUITE_P(Ports, Leases, testing::Values("memory", "sqlite"));
INSTANTIATE_TEST_SUITE_P(Ports, SharedQueue, testing::Values("memory"));

}  // namespace
}  // namespace starflow
