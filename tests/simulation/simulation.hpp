#pragma once

#include "simulation/world.hpp"

namespace starflow::sim {

struct Report {
  /// Each starts with its kind, such as "lost:" or "ended early:".
  std::vector<std::string> violations;
  std::size_t fingerprint = 0;
};

/// One whole run. With `narrate` it prints each write, message and fault.
Report simulate(std::uint64_t seed, Sabotage sabotage = Sabotage::none, bool narrate = false);
Report simulate_retractions(std::uint64_t seed, bool narrate = false);

}  // namespace starflow::sim
