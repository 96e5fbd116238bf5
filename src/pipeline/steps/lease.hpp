// A lease lets one process at a time run a piece of work. It is part of the claim, is taken by
// compare-and-set, and ends with its step's turn or its holder's presence on the bus.
#pragma once

#include "pipeline/dispatch/claims.hpp"
#include "pipeline/steps/stage.hpp"

namespace starflow {

struct LeaseRequest {
  enum class Answer {
    granted,
    /// A process that lives runs the step.
    busy,
    /// Another trace does the work, and `claim` names it.
    shared,
    /// Its last attempt ran alone, and the process died.
    fatal,
    /// The quarantine has no room, or another writer got between.
    later,
  };

  const Step& step;
  bool is_request = false;
  Demands demands;

  Answer answer = Answer::later;
  Claim claim;
  Quarantine::Pass pass;
};

void take_leases(const Env& env, Runner& runner, std::span<LeaseRequest> requests);

}  // namespace starflow
