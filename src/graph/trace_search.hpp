#pragma once

#include "graph/graph.hpp"
#include "graph/trace_pages.hpp"

namespace starflow {

/// The traces whose root a search for `text` finds, and that pass the filter: the latest root's first, and
/// each root's newest first. With no text, it is `list_traces`.
Listing find_traces(const Env& env, const Graph& graph, const std::string& text, const TraceFilter& filter,
                    const Paging& paging);

}  // namespace starflow
