// Questions about relations. Each entry of an answer has "id" and "document". They throw NotFound for an id
// that is not stored.
#pragma once

#include "graph/edges.hpp"

namespace starflow {

/// Those within `depth` relations, the nearest first. Each has its "depth", the document that it was reached
/// "from", and the "relations" from that.
Listing list_related(const Graph& graph, const std::string& id, std::int64_t depth, const WalkFilter& filter,
                     const Paging& paging);
/// The documents on a shortest way, both ends included, with the same members. Empty if there is none.
Listing list_path(const Graph& graph, const std::string& from, const std::string& to,
                  const WalkFilter& filter, const Paging& paging);
/// The neighbours of them all. Each has its "relations" from each, by id.
Listing list_common(const Graph& graph, const std::vector<std::string>& ids, const WalkFilter& filter,
                    const Paging& paging);

}  // namespace starflow
