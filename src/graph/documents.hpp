// Reading documents and events. Like all of the graph and service layers, these throw NotFound, Invalid and
// Unavailable, and give JSON that the HTTP API and `--json` pass on as it is.
#pragma once

#include "graph/listing.hpp"
#include "model/document_filter.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

Document get_document(const Env& env, const std::string& id);
[[noreturn]] void throw_no_document(std::string_view id);

/// `since` is held against each document's own date of update. For a query, see graph/search.hpp.
Listing list_documents(const Env& env, const DocumentFilter& filter, const Paging& paging);
/// The same documents of one trace, relations left out, each as {"id", "dtype", "status"}, with "shared" if
/// only another trace's step led to it.
Listing list_reached(const Env& env, const std::string& trace_id, const Paging& paging);

struct EventFilter {
  std::string actor;
  std::string type;
  std::string trace;
};
/// Newest first.
Listing list_events(const Env& env, const EventFilter& filter, const Paging& paging);

}  // namespace starflow
