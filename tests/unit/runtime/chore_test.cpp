#include "hosts/chore.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <thread>

#include "hosts/signal.hpp"

namespace starflow::chore_test {
namespace {

using namespace std::chrono_literals;

TEST(Chore, NeverRunsBesideItselfAndMissesNoWake) {
  constexpr int kWakes = 20'000;
  std::atomic<int> asked = 0;
  std::atomic<int> running = 0;
  Signal has_seen_all;
  Chore chore([&] {
    EXPECT_EQ(++running, 1);
    if (asked == 2 * kWakes) has_seen_all.raise();
    return --running, Chore::kUntilWoken;
  });
  const auto wake_often = [&] {
    for (int i = 0; i < kWakes; ++i) ++asked, chore.wake();
  };
  const std::jthread other(wake_often);
  wake_often();
  EXPECT_TRUE(has_seen_all.wait_for(60s));
}

TEST(Chore, RunsAgainAfterItsPauseUntilItIsStopped) {
  std::atomic<int> runs = 0;
  Signal third;
  Chore chore([&]() -> Chore::Pause {
    if (++runs == 3) third.raise();
    return 1ms;
  });
  chore.wake();
  ASSERT_TRUE(third.wait_for(60s));
  chore.stop();
  const int at_stop = runs;
  chore.wake();
  std::this_thread::sleep_for(20ms);
  EXPECT_EQ(runs, at_stop);
}

TEST(Chore, ThoseThatBlockDoNotHoldUpTheOneThatTheyWaitFor) {
  Signal released;
  std::deque<Chore> chores;
  for (int i = 0; i < 10; ++i)
    chores.emplace_back([&] { return released.wait_for(60s), Chore::kUntilWoken; }).wake();
  chores.emplace_back([&] { return released.raise(), Chore::kUntilWoken; }).wake();
  EXPECT_TRUE(released.wait_for(30s));
}

}  // namespace
}  // namespace starflow::chore_test
