#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

/// Also records the origins that the steps tell, and makes the records of traces that lack one.
void upgrade_steps(const Env& env);

/// Format 1 kept no mark of a delete. Each of these that is not stored gets one, so that it is new when it is
/// posted again.
void mark_those_deleted(const Env& env, std::vector<std::string> document_ids);

}  // namespace starflow
