#include "service/step_window.hpp"

#include <gtest/gtest.h>

namespace starflow {
namespace {

StepWindow after_quick_work(std::size_t instances, double rate) {
  StepWindow window(instances, rate);
  for (int round = 0; round < 20; ++round) window.learn(window.size(), 0);
  return window;
}

TEST(StepWindow, GrowsOnlyAsFarAsItsLargestBatchProves) {
  StepWindow window(1, 0);
  EXPECT_EQ(window.size(), 2U);
  for (int round = 0; round < 100; ++round) window.learn(3, 0);
  EXPECT_EQ(window.size(), 48U);
  window.learn(1, 0);
  EXPECT_EQ(window.size(), 48U);
  EXPECT_EQ(after_quick_work(1, 0).size(), StepWindow::kWidest);
}

TEST(StepWindow, HoldsASecondOfWorkAndTwoStepsForEachInstance) {
  EXPECT_EQ(after_quick_work(1, 100).size(), 100U);
  StepWindow window = after_quick_work(4, 0);
  window.learn(100, 4);
  EXPECT_EQ(window.size(), 100U);
  window.learn(1, 30);
  EXPECT_EQ(window.size(), 8U);
}

TEST(StepWindow, StartsOverWhenReset) {
  StepWindow window = after_quick_work(3, 0);
  window.reset();
  EXPECT_EQ(window.size(), 6U);
  window.learn(1, 0);
  EXPECT_EQ(window.size(), 16U);
}

}  // namespace
}  // namespace starflow
