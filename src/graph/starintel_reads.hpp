// Reads in the shapes that StarIntel's clients expect.
#pragma once

#include "graph/graph.hpp"
#include "search/views.hpp"

namespace starflow {

struct ViewQuery {
  /// Inclusive. If it is `descending`, it starts at the higher.
  std::optional<json::value> start_key;
  std::optional<json::value> end_key;
  bool descending = false;
  bool reduce = false;
  std::int64_t skip = 0;
  std::int64_t limit = 50;
};

/// Documents, or {"key", "value"} if it is reduced. `view` is one of search::views().
json::array read_view(const Graph& graph, const search::View& view, const ViewQuery& query);

/// {"total_rows", "bookmark", "rows"}. `sort` is as CouchDB takes it, or empty.
Document search_as_starintel(const Graph& graph, const std::string& query, const std::string& sort,
                             const Paging& paging);

}  // namespace starflow
