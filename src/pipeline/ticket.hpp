// A step's place on a queue. The bus decides who runs the step, and hands it on when that server dies.
#pragma once

#include <string>
#include <vector>

#include "pipeline/step.hpp"

namespace starflow {

/// For targets whose actor is not local.
inline constexpr std::string_view kHandOffQueue = "starflow.hand-off";
std::string step_queue(std::string_view actor);
std::string queue_for(const Env& env, const Step& step);

struct Ticket {
  std::string step;
  /// About how much memory its input takes, so that a backlog can be bounded before it is read.
  std::size_t bytes = 0;
  /// Which of the step's turns it is for: a wait that has ended, or a reopening. Empty for the first.
  std::string turn;

  static Ticket parse(std::string_view body);
};

/// False for a ticket of an earlier turn, which would let two servers run the step.
bool is_current(std::string_view turn, const Step& step);

/// Puts each step on its queue, now or when its timer is due.
void enqueue(const Env& env, const std::vector<const Step*>& steps);

}  // namespace starflow
