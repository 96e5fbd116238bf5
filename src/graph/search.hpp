#pragma once

#include "graph/graph.hpp"
#include "model/document_filter.hpp"
#include "pipeline/records/env.hpp"
#include "search/query.hpp"

namespace starflow {

struct SearchPage {
  /// Each {"id", "document"}, those first seen last coming first.
  Listing listing;
  /// On all pages.
  std::int64_t total = 0;
};

/// By all of the filter but its trace. With a `limit` of zero it only counts. Throws search::BadQuery.
SearchPage search_documents(const Graph& graph, const DocumentFilter& filter, const Paging& paging,
                            search::Dialect dialect = search::Dialect::starflow);

struct MatchCounts {
  std::int64_t total = 0;
  Counts dtypes;
  Counts datasets;
};
MatchCounts count_matches(const Graph& graph, const DocumentFilter& filter);

/// Whole documents, by any filter. The index is asked only if the filter needs it.
Listing find_documents(const Env& env, const Graph& graph, const DocumentFilter& filter,
                       const Paging& paging);

}  // namespace starflow
