// An actor on documents that are stored already, as one trace with a branch for each. Its details are
// "actor", "all" and "replace".
#pragma once

#include "pipeline/operations/plan.hpp"

namespace starflow {

/// Adds those of the documents that the actor subscribes to, and has not seen unless `all`.
void plan_rerun(const Env& env, const LocalActor& actor, bool all, const std::vector<Record>& documents,
                Plan& plan);

std::string trace_of_rerun(const std::string& operation_id);
/// Of the retraction by which it replaces, which is made only if there is anything to take back.
std::string retraction_of_trace(const std::string& trace_id);

/// Opens its steps. One that replaces then waits for them, and a later call takes back what they no longer
/// give. It does nothing in a process that lacks the actor.
void carry_out_rerun(const Env& env, const Operation& rerun);

}  // namespace starflow
