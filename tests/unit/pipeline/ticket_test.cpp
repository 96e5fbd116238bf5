#include "pipeline/ticket.hpp"

#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/control.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/timers.hpp"
#include "pipeline/wire.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

class Tickets : public Bench {
 protected:
  Tickets() { add_server(); }

  // Leaves its ticket on the queue.
  void queue_target(int delay) {
    const Document target{
        {"_id", "t"}, {"dtype", "target"}, {"actor", "watcher"}, {"target", "a.test"}, {"delay", delay}};
    Message source = local_source(kIngestKey, target, to_json(target));
    std::vector<Item> items;
    items.push_back(make_item(target, source, settings, clock.now()));
    submit(env(), items);
    clock.advance(delay * kSecond);
    fire_timers(env());
  }

  void cancel_and_continue() {
    cancel_trace(env(), trace_id_for("t"));
    continue_trace(env(), trace_id_for("t"), {});
    fire_timers(env());
  }

  Jobs begin_one(const Env& server) {
    auto tickets = server.bus.receive(queue, 1, {});
    EXPECT_EQ(tickets.size(), 1U);
    return StepStage(server, queue, gates).begin(tickets);
  }

  const std::string queue = step_queue("watcher");
  Gates gates;
};

TEST_P(Tickets, TwoServersDoNotBothBeginAStepThatWasReopened) {
  queue_target(0);
  cancel_and_continue();
  EXPECT_EQ(begin_one(env()).size() + begin_one(newest_env()).size(), 1U);
}

TEST_P(Tickets, NorOneThatHadWaitedForATimer) {
  queue_target(5);
  cancel_and_continue();
  EXPECT_EQ(begin_one(env()).size() + begin_one(newest_env()).size(), 1U);
}

TEST_P(Tickets, AJobThatACancelInterruptedLeavesTheReopenedStepToItsNewTicket) {
  queue_target(0);
  const Jobs interrupted = begin_one(env());
  cancel_and_continue();
  interrupted.at(0)->end_as(Job::Ending::put_off);
  finish_steps(env(), queue, interrupted);
  EXPECT_EQ(env().bus.backlog(queue), 1U);
  settle();
  EXPECT_EQ(calls.size(), 1U);
}

TEST_P(Tickets, ARedeliveredOneStillQueuesTheChildrenOfAStepThatAnotherServerClosesFirst) {
  act = [](Context& step) {
    if (step.input().at("target") == "a.test") step.target({{"actor", "watcher"}, {"target", "b.test"}});
  };
  queue_target(0);
  settle();
  // As a server leaves them that dies while it offers the parent's outputs again.
  Step parent;
  for (const auto& record : env().store.list({.table = Table::steps}).records) {
    Step step = Step::from_record(record);
    step.become(step.input_id == "t" ? StepState::ran : StepState::open);
    save_steps(env(), {&step});
    if (step.input_id == "t") parent = step;
  }
  std::vector<Delivery> tickets{{.message = {.body = parent.id}, .redelivered = true}};
  answer_put = [&](Store& store, Table table, std::span<const Write> writes) {
    answer_put = nullptr;
    parent.become(StepState::done);
    save_steps(env(), {&parent});
    return store.put(table, writes);
  };
  StepStage(env(), queue, gates).begin(tickets);
  calls.clear();
  settle();
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls.front().input.at("target"), "b.test");
}

TEST_P(Tickets, AShorterWayToAStepThatIsStoringItsOutputsDoesNotQueueItsChildrenAgain) {
  queue_target(0);
  const Jobs jobs = begin_one(env());
  jobs.at(0)->context().target({{"actor", "watcher"}, {"target", "b.test"}});
  jobs.at(0)->finish({});
  answer_put = [&](Store& store, Table table, std::span<const Write> writes) {
    if (table == Table::documents) {
      answer_put = nullptr;
      auto parent = load_steps(env(), {jobs.at(0)->step().id}).front();
      if (parent) save_steps(env(), {&*parent});
    }
    return store.put(table, writes);
  };
  finish_steps(env(), queue, jobs);
  const Jobs child = begin_one(env());
  EXPECT_EQ(child.size(), 1U);
  EXPECT_TRUE(begin_one(newest_env()).empty());
  EXPECT_EQ(env().bus.backlog(queue), 0U);
}

INSTANTIATE_TEST_SUITE_P(Ports, Tickets, testing::Values("memory"));

}  // namespace
}  // namespace starflow
