#pragma once

#include "graph/graph.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Of a stored or retracted document, newest first: {"time", "change", "by", "fields"}, and those of "actor",
/// "input_id", "trace_id", "sources", "key", "retraction" and "reason" that apply.
Listing list_history(const Env& env, const Graph& graph, const std::string& id, const Paging& paging);

}  // namespace starflow
