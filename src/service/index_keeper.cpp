#include "service/index_keeper.hpp"

#include "ports/log.hpp"
#include "search/expiry.hpp"
#include "service/engine.hpp"

namespace starflow {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::seconds kLookEvery{2};
constexpr std::chrono::seconds kLongestRest{30};
constexpr std::chrono::seconds kLongestIndexWait{40};

}  // namespace

void IndexKeeper::start() {
  thread_ = std::jthread([this] { keep(); });
}

Graph IndexKeeper::graph() const {
  return {index_, [this, deadline = Steady::now() + kLongestIndexWait] {
            return stopping_.raised() || Steady::now() > deadline;
          }};
}

void IndexKeeper::keep() {
  const search::GiveUp give_up = [this] { return stopping_.raised(); };
  auto next_expiry = Steady::now();
  std::string last_fault;
  std::size_t ingests = activity_.ingests;
  for (auto next = Steady::now() + kLookEvery, next_if_busy = next + kLongestRest;
       !stopping_.wait_for(std::max(next - Steady::now(), Steady::duration()));) {
    const auto start = Steady::now();
    const std::size_t before = std::exchange(ingests, activity_.ingests);
    next = start + kLookEvery;
    // While documents come in, they have the cores and the memory nearly to themselves.
    if (ingests == before) next_if_busy = start + kLongestRest;
    if (ingests != before && start < next_if_busy) continue;
    try {
      if (index_.follow(give_up)) {
        next = start;
      } else if (start >= next_expiry && env_.settings.keep_traces > 0) {
        next_expiry = start + std::chrono::milliseconds(expiry_pause(env_.settings));
        search::expire_sightings(index_, env_.clock.now() - env_.settings.keep_traces, give_up);
      }
      last_fault.clear();
    } catch (const std::exception& error) {
      // Others report an outage of the store.
      if (!give_up() && env_.store.ready() && std::exchange(last_fault, error.what()) != error.what())
        log::warning(std::string("the search index is not kept up: ") + error.what());
    }
    if (ingests != before)
      next_if_busy = start + std::min<Steady::duration>(20 * (Steady::now() - start), kLongestRest);
  }
}

}  // namespace starflow
