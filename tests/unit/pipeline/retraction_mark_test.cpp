#include "pipeline/records/first_retraction.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using RetractionMark = Bench;

TEST_P(RetractionMark, AnotherServersLastLookHasLapsedOnceTheFirstRetractionGoesOn) {
  LastLook look;
  LastLook other_look;
  Env server = env();
  Env other = env();
  server.last_look = &look;
  other.last_look = &other_look;
  EXPECT_FALSE(had_retractions_at_last_look(other));
  note_first_retraction(server);
  EXPECT_TRUE(had_retractions_at_last_look(other));
}

TEST_P(RetractionMark, ALookThatHoldsAsksNoStore) {
  LastLook look;
  Env server = env();
  server.last_look = &look;
  store_down = true;
  look.found_none_at = std::chrono::steady_clock::now() + std::chrono::hours(1);
  EXPECT_FALSE(had_retractions_at_last_look(server));
  EXPECT_THROW(has_had_retractions(server), Unavailable);
}

INSTANTIATE_TEST_SUITE_P(Ports, RetractionMark, testing::Values("memory"));

}  // namespace
}  // namespace starflow
