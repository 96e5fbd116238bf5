// Reading retractions, and what they have taken.
#pragma once

#include "graph/graph.hpp"
#include "pipeline/records/shelf.hpp"

namespace starflow {

/// {"id", "time", "state"}, with "key", and with its details: what it names, why, and what it took.
Document describe_retraction(const Operation& retraction);
Document get_retraction(const Env& env, const std::string& id);
/// Newest first, after those that are unfinished.
Listing list_retractions(const Env& env, const Paging& paging);

/// {"named", "retractions"}: those that name it, or else the one that it went with.
Document describe_retracted(const Env& env, const Shelved& shelved);

/// As document_meant_by, but a retracted one will do too.
std::string any_document_meant_by(const Env& env, const Graph& graph, const std::string& text,
                                  const std::string& dataset,
                                  const std::function<void(const std::string& remark)>& remark = {});
/// Throws NotFound, and says why, if it is retracted.
void require_in_graph(const Env& env, const std::string& id);

/// The first few retracted documents that have this id, or this value in `dataset` or in any.
std::vector<std::string> retracted_meant_by(const Env& env, const std::string& text,
                                            const std::string& dataset);

}  // namespace starflow
