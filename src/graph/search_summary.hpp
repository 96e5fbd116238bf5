#pragma once

#include "graph/search.hpp"

namespace starflow {

/// {"count", "dtypes", "datasets", "exact", "retracted"}. The counts are the largest few. The last two are
/// the ids of the documents, stored and retracted, whose id or value the whole query is.
Document summarise_search(const Env& env, const Graph& graph, const DocumentFilter& filter);

}  // namespace starflow
