#pragma once

#include <map>

#include "ports/graph_reader.hpp"

namespace starflow {

/// Answers from these documents, which must outlive it. At the first question it puts them into a store and
/// an index in a temporary folder.
std::unique_ptr<GraphReader> scratch_graph(const std::map<std::string, Document, std::less<>>& documents);

}  // namespace starflow
