// A step that needs a retracted document does not run, and is opened again when that comes back.
#pragma once

#include <set>
#include <string>

#include "pipeline/records/env.hpp"

namespace starflow {

/// Looks through all open steps. Returns how many it has cancelled.
std::int64_t withdraw_open_steps(const Env& env);

/// Opens the steps that await any of these documents that is not retracted now. Whoever withdraws a step
/// calls it afterwards, since the document may have come back just before.
void resume_steps(const Env& env, const std::set<std::string>& document_ids);

}  // namespace starflow
