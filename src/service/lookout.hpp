#pragma once

#include "pipeline/records/env.hpp"
#include "service/stalls.hpp"

namespace starflow {

/// Looks for accepted work that nothing here is failing at, and that still does not move: steps that no
/// process takes, and timers that none fires.
class Lookout {
 public:
  explicit Lookout(const Env& env) : env_(env) {}

  /// Throws Unavailable.
  std::vector<Stall> look();

 private:
  void look_at_queues(std::vector<Stall>& found) const;
  void look_at_timers(Table table, std::vector<Stall>& found);

  const Env& env_;
  /// The record that was longest overdue at the last look, with its revision.
  std::map<Table, std::string> most_overdue_;
};

/// The queues that this process cannot receive from. Quick, and never throws.
std::vector<Stall> troubled_queues(Bus& bus);

}  // namespace starflow
