#include "simulation/simulation.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow::sim {
namespace {

std::optional<std::uint64_t> setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value == nullptr ? std::nullopt : std::optional<std::uint64_t>(std::stoull(value));
}

class Simulated : public testing::Test {
 protected:
  // Above every level: the actors fail on purpose, thousands of times.
  void SetUp() override { log::set_level(static_cast<log::Level>(static_cast<int>(log::Level::error) + 1)); }

  static void try_seeds(std::uint64_t usual_count, const std::function<Report(std::uint64_t, bool)>& run) {
    const auto replay = setting("STARFLOW_SIM_SEED");
    const std::uint64_t first = replay.value_or(setting("STARFLOW_SIM_FIRST").value_or(1));
    const std::uint64_t count = replay ? 1 : setting("STARFLOW_SIM_SEEDS").value_or(usual_count);
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
      const auto violations = run(seed, replay.has_value()).violations;
      if (!violations.empty()) ADD_FAILURE() << "STARFLOW_SIM_SEED=" << seed << " " << join(violations);
    }
  }

  static bool some_seed_shows(Sabotage sabotage, std::string_view kind) {
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
      for (const auto& violation : simulate(seed, sabotage).violations) {
        if (violation.starts_with(kind)) return true;
      }
    }
    return false;
  }
};

TEST_F(Simulated, EveryGuaranteeHolds) {
  try_seeds(1000, [](std::uint64_t seed, bool narrate) { return simulate(seed, Sabotage::none, narrate); });
}

TEST_F(Simulated, ARetractionLeavesTheGraphOfAFreshRunAndARestoreUndoesIt) {
  try_seeds(100, simulate_retractions);
}

// A delete that took a lease with it, a walk that missed the trace which had just taken its work up, an
// update that a stalled server wrote after its intent was gone, and the mark of an insert that never landed.
TEST_F(Simulated, RareRacesThatItHasFoundStayClosed) {
  for (const std::uint64_t seed : {3720, 11719, 77577, 99517})
    EXPECT_EQ(join(simulate(seed).violations), "") << "seed " << seed;
}

TEST_F(Simulated, ASeedAlwaysTellsTheSameStory) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    EXPECT_EQ(simulate(seed).fingerprint, simulate(seed).fingerprint) << "seed " << seed;
  }
  EXPECT_NE(simulate(1).fingerprint, simulate(2).fingerprint);
}

TEST_F(Simulated, AcknowledgingBeforeTheWriteLosesWork) {
  EXPECT_TRUE(some_seed_shows(Sabotage::ack_before_write, "lost:"));
}

TEST_F(Simulated, ClosingAStepBeforeItsChildrenOpenEndsATraceEarly) {
  EXPECT_TRUE(some_seed_shows(Sabotage::close_before_children, "ended early:"));
}

}  // namespace
}  // namespace starflow::sim
