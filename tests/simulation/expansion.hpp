// What the workload must come to, by a plain breadth-first search that shares no code with the pipeline.
#pragma once

#include "simulation/workload.hpp"

namespace starflow::sim {

/// "<id>" for a document, "<id> -> <id>" for a relation, "<id> is marked", "<id> is handed off" and
/// "<actor> failed on <id>". A roll's id is left to chance, so it is called "roll of <id>".
using Facts = std::set<std::string>;

struct Expansion {
  Facts facts;
  /// What follows from an update. That falls to whichever trace made the change.
  Facts audits;
  /// The walkers and inputs that must run.
  std::set<std::pair<std::string, std::string>> walks;
};

/// As far as the root's max_depth allows, by every way. Nothing is found at the documents `without`, or
/// through them.
Expansion expand(const Workload& workload, const Root& root, const std::set<std::string>& without = {});

}  // namespace starflow::sim
