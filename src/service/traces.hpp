#pragma once

#include "pipeline/verdict.hpp"
#include "service/listing.hpp"

namespace starflow {

/// {"id", "root_id", "state", "origin", "started", "budgets", "counts", "stops"}
Document describe_trace(const Verdict& verdict);
/// `id` if it is a trace's, else the latest trace of the root that has it. If there is neither, `id`:
/// documents keep the id of a trace that has expired.
std::string trace_meant_by(const Env& env, const std::string& id);
void require_trace(const Env& env, const std::string& id);
Document get_trace(const Env& env, const std::string& id);
/// Newest first; of one root, if that is not empty.
Listing list_traces(const Env& env, const std::string& root_id, const Paging& paging);
Listing list_steps(const Env& env, const std::string& trace_id, const Paging& paging);

// These give the trace as it then stands.
Document cancel(const Env& env, const std::string& trace_id);
Document resume(const Env& env, const std::string& trace_id, const Document& budgets);

/// What differs between two traces of one request: {"before", "after", "appeared", "changed", "gone",
/// "not_looked_at"}. With `before` empty, it is the trace of the same root that started last before `after`.
Document diff_traces(const Env& env, std::string before, const std::string& after);

/// How a document came to be, and who did not run on it: {"id", "chains", "more_chains", "not_run"}.
Document why(const Env& env, const std::string& id);

}  // namespace starflow
