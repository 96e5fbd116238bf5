#include "hosts/actor_host.hpp"

#include <gtest/gtest.h>

#include <atomic>

#include "hosts/mailbox.hpp"
#include "hosts/signal.hpp"
#include "starflow/testing.hpp"
#include "support/eventually.hpp"

namespace starflow {
namespace {

using namespace std::chrono_literals;

struct NumberedTask final : Task {
  explicit NumberedTask(int number) : input{{"number", number}} {}

  bool admit() override { return wanted; }
  Context& context() override { return recorder; }
  void request_stop() override { asked_to_stop = true; }
  void finish(std::optional<Failure> failure) override { result.failure = std::move(failure); }

  Document input;
  test::Given given;
  test::Result result;
  test::detail::Recorder recorder{input, given, result};
  bool wanted = true;
  std::atomic<bool> asked_to_stop = false;
};

std::int64_t number_of(const Context& step) { return step.input().at("number").as_int64(); }

class Hosting : public testing::Test {
 protected:
  void start(const ActorDefinition& actor, std::size_t capacity = 100) {
    host_ = std::make_unique<ActorHost>(actor, capacity, [this](const std::shared_ptr<Task>&) { ++done_; });
  }
  std::shared_ptr<NumberedTask> tell(int number) {
    auto task = std::make_shared<NumberedTask>(number);
    EXPECT_TRUE(host_->tell(task));
    return task;
  }
  bool comes_to(int count) const {
    return eventually([&] { return done_ == count; });
  }

  std::atomic<int> done_ = 0;
  std::atomic<int> entered_ = 0;
  Signal gate_;
  std::unique_ptr<ActorHost> host_;
};

TEST_F(Hosting, AnInstanceGetsOneMessageAtATime) {
  std::atomic<int> overlaps = 0;
  const auto create = [&](const Document& options) {
    return from_function([&, inside = std::make_shared<std::atomic<int>>(0)](Context&) {
      if (++*inside > 1) ++overlaps;
      ++entered_;
      gate_.wait_for(60s);
      --*inside;
    })(options);
  };
  start({.name = "trio", .create = create, .concurrency = 3});
  for (int number = 0; number < 60; ++number) tell(number);
  EXPECT_TRUE(eventually([&] { return entered_ == 3; }));
  gate_.raise();
  EXPECT_TRUE(comes_to(60));
  EXPECT_EQ(overlaps, 0);
}

TEST_F(Hosting, AFullMailboxHoldsTheSenderBackAndKeepsTheOrder) {
  std::vector<std::int64_t> seen;
  std::atomic<int> told = 0;
  int told_while_stalled = 0;
  const auto receive = [&](Context& step) {
    ++entered_;
    gate_.wait_for(60s);
    seen.push_back(number_of(step));
  };
  start({.name = "stalled", .create = from_function(receive)}, 4);
  tell(0);
  ASSERT_TRUE(eventually([&] { return entered_ == 1; }));
  std::thread sender([&] {
    for (int number = 1; number < 50; ++number, ++told) tell(number);
  });
  EXPECT_TRUE(eventually([&] { return told >= 4; }));
  // Time for a sender that is not held back to run ahead.
  std::this_thread::sleep_for(50ms);
  told_while_stalled = told;
  gate_.raise();
  sender.join();
  ASSERT_TRUE(comes_to(50));
  EXPECT_EQ(told_while_stalled, 4);
  EXPECT_TRUE(std::ranges::is_sorted(seen));
}

TEST_F(Hosting, AnExceptionIsWorthRetryingAndAPermanentFailureIsNot) {
  const auto receive = [](Context& step) {
    if (number_of(step) == 0) throw std::logic_error("a slip");
    if (number_of(step) == 1) throw Failure::permanent("never");
  };
  start({.name = "thrower", .create = from_function(receive)});
  const std::vector tasks = {tell(0), tell(1), tell(2)};
  ASSERT_TRUE(comes_to(3));
  EXPECT_TRUE(tasks[0]->result.failure.value().retry());
  EXPECT_STREQ(tasks[0]->result.failure.value().what(), "a slip");
  EXPECT_FALSE(tasks[1]->result.failure.value().retry());
  EXPECT_FALSE(tasks[2]->result.failure);
}

TEST_F(Hosting, ATaskThatIsNoLongerWantedNeverReachesTheActor) {
  start({.name = "counter", .create = from_function([this](Context&) { ++entered_; })});
  const auto task = std::make_shared<NumberedTask>(0);
  task->wanted = false;
  host_->tell(task);
  ASSERT_TRUE(comes_to(1));
  EXPECT_EQ(entered_, 0);
  host_->close();
  EXPECT_FALSE(host_->tell(std::make_shared<NumberedTask>(1)));
}

TEST_F(Hosting, AnInstanceThatIgnoresItsTimeOutIsReplaced) {
  std::atomic<int> instances = 0;
  const auto create = [&](const Document& options) {
    return from_function([this, stuck = ++instances == 1](Context&) {
      ++entered_;
      if (stuck) gate_.wait_for(60s);
    })(options);
  };
  start({.name = "deaf", .create = create, .timeout = 200ms});
  const auto first = tell(0);
  tell(1);
  EXPECT_TRUE(comes_to(2));
  EXPECT_TRUE(ActorHost::has_stray_threads());
  gate_.raise();
  ASSERT_TRUE(eventually([] { return !ActorHost::has_stray_threads(); }));
  EXPECT_TRUE(first->asked_to_stop);
  EXPECT_STREQ(first->result.failure.value().what(), "timed out after 0.2 s");
  EXPECT_EQ(instances, 2);
  EXPECT_EQ(entered_, 2);
  EXPECT_EQ(done_, 2);
}

TEST(Mailbox, IsBoundedByWeightButTakesAnyOneItemWhenEmpty) {
  Mailbox<int> mailbox(10);
  EXPECT_TRUE(mailbox.try_push(1, 50));
  EXPECT_FALSE(mailbox.try_push(2, 1));
  EXPECT_EQ(mailbox.take(), std::vector{1});
  EXPECT_TRUE(mailbox.try_push(3, 6) && mailbox.try_push(4, 4));
  EXPECT_FALSE(mailbox.try_push(5, 1));
  mailbox.close();
  EXPECT_EQ(mailbox.take(), (std::vector{3, 4}));
  EXPECT_TRUE(mailbox.take().empty());
}

}  // namespace
}  // namespace starflow
