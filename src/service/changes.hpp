// What an operator changes by name. These throw NotFound, Invalid and Unavailable.
#pragma once

#include "pipeline/records/env.hpp"
#include "search/index.hpp"

namespace starflow {

void remove_document(const Env& env, const std::string& id);

// These give the trace as it then stands.
Document cancel(const Env& env, const std::string& trace_id);
Document resume(const Env& env, const std::string& trace_id, const Document& budgets);

/// {"bytes_before", "bytes_after"}
Document compact(const Env& env, search::Index& index);

}  // namespace starflow
