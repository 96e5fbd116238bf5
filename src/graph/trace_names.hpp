// How users name a trace.
#pragma once

#include "graph/graph.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// By its id or the start of that, or by a root's id or value for that root's latest trace. If there is none,
/// `name` itself, since documents keep the id of a trace that has expired. Throws Invalid if several are
/// meant.
std::string trace_meant_by(const Env& env, const Graph& graph, const std::string& name,
                           const std::string& dataset = {});
/// The id of the document that is meant, or else `name`: a root may be deleted, or never stored.
std::string root_meant_by(const Env& env, const Graph& graph, const std::string& name,
                          const std::string& dataset);
/// Whether a record, a document or an event has this trace's id.
bool is_known_trace(const Env& env, const std::string& id);

}  // namespace starflow
