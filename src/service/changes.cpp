#include "service/changes.hpp"

#include "graph/documents.hpp"
#include "graph/traces.hpp"
#include "model/envelope.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/traces/control.hpp"

namespace starflow {

void remove_document(const Env& env, const std::string& id) {
  if (!could_be_id(id) || !delete_document(env, id)) throw_no_document(id);
}

Document cancel(const Env& env, const std::string& trace_id) {
  cancel_trace(env, trace_id);
  return get_trace(env, trace_id);
}

Document resume(const Env& env, const std::string& trace_id, const Document& budgets) {
  continue_trace(env, trace_id, budgets);
  return get_trace(env, trace_id);
}

Document compact(const Env& env, search::Index& index) {
  env.store.tidy();
  const Compaction sizes = env.store.compact();
  // It still has room for what was deleted, and traces of it.
  index.discard();
  return {{"bytes_before", sizes.bytes_before}, {"bytes_after", sizes.bytes_after}};
}

}  // namespace starflow
