// Retracting, restoring, rerunning, tagging and erasing, as HTTP and the commands ask for them. Each first
// finishes what an earlier one left. They throw NotFound, Invalid and Unavailable.
#pragma once

#include "graph/graph.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Who asks, and of what.
struct Correcting {
  const Env& env;
  Graph graph;
  /// Of the API key; empty for a command.
  std::string key_name;
};

/// So that all takes effect in the order in which it was asked for. One that cannot be finished gets a
/// warning.
void finish_earlier_operations(const Env& env);

/// `request` has one of "values", "query", "trace" and "actor", and perhaps "dataset", "reason" and
/// "dry_run".
Document retract(const Correcting& by, const Document& request);
/// {"id", "restored"}
Document restore(const Correcting& by, const std::string& id);
/// "actor", and perhaps "query", "dataset", "all", "replace" and "dry_run". Gives {"actor", "inputs",
/// "input_ids"}, and "trace_id" if it has opened any step.
Document rerun(const Correcting& by, const Document& request);
/// "values" or "query", any of "add", "remove" and "note", and perhaps "dataset".
Document tag_documents(const Correcting& by, const Document& request);

/// {"name", "documents", "retractions"}. Throws NotFound if it has neither.
Document describe_dataset(const Env& env, const Graph& graph, const std::string& name);
Document erase_dataset(const Correcting& by, const std::string& name);

}  // namespace starflow
