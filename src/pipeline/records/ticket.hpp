// A ticket is a hint on a queue that a step may be ready to run. A second one is harmless, and so is a lost
// one.
#pragma once

#include <string>
#include <vector>

#include "pipeline/records/step.hpp"

namespace starflow {

/// For targets whose actor is not local.
inline constexpr std::string_view kHandOffQueue = "starflow.hand-off";
std::string step_queue(std::string_view actor);
std::string queue_for(const Env& env, const Step& step);

struct Ticket {
  std::string step;
  /// About how much memory its input takes, so that a backlog can be bounded before it is read.
  std::size_t bytes = 0;

  static Ticket parse(std::string_view body);
};

/// Compare-and-set, and then `act_on` those that have moved. False for each that another writer changed
/// first.
std::vector<bool> save_steps(const Env& env, const std::vector<Step*>& steps);
/// What follows from the states of stored steps: tickets, alarms and `stopped` events. Safe to repeat.
void act_on(const Env& env, const std::vector<const Step*>& steps);

}  // namespace starflow
