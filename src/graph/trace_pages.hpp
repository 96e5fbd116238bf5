// Finds traces by their root or state, at a cost that does not grow with the traces that have ended
// otherwise.
#pragma once

#include "graph/listing.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

struct TraceFilter {
  std::string root_id;
  std::string state;
};

/// Throws Invalid unless it is empty or a state.
void check_trace_state(std::string_view state);

/// Newest first. Some of the records may turn out to be in another state.
Page read_trace_page(const Env& env, const TraceFilter& filter, const Paging& paging);
std::vector<std::string> trace_ids_in(const std::vector<Record>& records);

}  // namespace starflow
