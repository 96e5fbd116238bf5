#include "service/index_keeper.hpp"

#include "ports/log.hpp"
#include "search/expiry.hpp"
#include "service/engine.hpp"

namespace starflow {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::seconds kLookEvery{2};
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
  // While documents come in, it leaves them nineteen twentieths of the time.
  for (auto start = Steady::now(), next = start + kLookEvery;
       !stopping_.wait_for(std::max(next - Steady::now(), Steady::duration()));) {
    start = Steady::now();
    bool is_left = false;
    try {
      is_left = index_.follow(give_up);
      if (!is_left && start >= next_expiry && env_.settings.keep_traces > 0) {
        next_expiry = start + std::chrono::milliseconds(expiry_pause(env_.settings));
        search::expire_sightings(index_, env_.clock.now() - env_.settings.keep_traces, give_up);
      }
      last_fault.clear();
    } catch (const std::exception& error) {
      // Others report an outage of the store.
      if (!give_up() && env_.store.ready() && std::exchange(last_fault, error.what()) != error.what())
        log::warning(std::string("the search index is not kept up: ") + error.what());
    }
    const std::size_t before = std::exchange(ingests, activity_.ingests);
    const bool is_busy = ingests != before;
    const auto now = Steady::now();
    next = now + (is_left && !is_busy
                      ? Steady::duration()
                      : std::clamp<Steady::duration>(19 * (now - start), kLookEvery, 15 * kLookEvery));
  }
}

}  // namespace starflow
