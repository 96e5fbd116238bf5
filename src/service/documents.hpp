// Reading and deleting documents and events. Like all of the service layer, these throw NotFound, Invalid and
// Unavailable, and give JSON that the HTTP API and `--json` pass on as it is.
#pragma once

#include "pipeline/env.hpp"
#include "service/listing.hpp"

namespace starflow {

Document get_document(const Env& env, const std::string& id);
/// Also ends its schedule, and forgets which actors ran on it.
void delete_document(const Env& env, const std::string& id);

struct DocumentFilter {
  std::string dataset;
  std::string dtype;
  /// The trace's root, what it derived, and the known documents that it passed through.
  std::string trace;
};
/// `since` is held against each document's own date of update.
Listing list_documents(const Env& env, const DocumentFilter& filter, const Paging& paging);
/// The same documents of one trace, relations left out, each as {"id", "dtype", "status"}.
Listing list_reached(const Env& env, const std::string& trace_id, const Paging& paging);

struct EventFilter {
  std::string actor;
  std::string type;
  std::string trace;
};
/// Newest first.
Listing list_events(const Env& env, const EventFilter& filter, const Paging& paging);

}  // namespace starflow
