#pragma once

#include "graph/trace_pages.hpp"
#include "pipeline/traces/status.hpp"

namespace starflow {

void require_trace(const Env& env, const std::string& id);
/// {"id", "root_id", "state", "origin", "started", "budgets", "counts", "stops", "waiting_on"}, and "target"
/// and "actor" if its root is a target.
Document get_trace(const Env& env, const std::string& id);
/// Newest first; of one root, if that is not empty.
Listing list_traces(const Env& env, const TraceFilter& filter, const Paging& paging);
/// Its own, and then the steps of other traces that lie below those that it shares.
Listing list_steps(const Env& env, const std::string& trace_id, const Paging& paging);

/// What differs between two traces of one request: {"before", "after", "appeared", "changed", "gone",
/// "not_looked_at", "changes", "relations_appeared", "relations_gone"}. With `before` empty, it is the trace
/// of the same root that started last before `after`.
Document diff_traces(const Env& env, std::string before, const std::string& after);

/// How a document came to be, and who did not run on it: {"id", "chains", "more_chains", "origins",
/// "not_run"}, and "retracted" if it is.
Document why(const Env& env, const std::string& id);

}  // namespace starflow
