#include "pipeline/reaches.hpp"

#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "pipeline/records.hpp"
#include "pipeline/step.hpp"

namespace starflow {
namespace {

Document reach_body(const Reach& reach, bool counted, Millis now) {
  Document counts;
  if (!is_relation(reach.document)) {
    if (!is_transient(reach.document)) counts[reach.status] = 1;
    if (counted) counts["derived"] = 1;
  }
  return {{"trace", reach.trace_id},
          {"document", id_of(reach.document)},
          {"status", reach.status},
          {"at", now},
          {"counts", std::move(counts)}};
}

}  // namespace

std::string reach_id(std::string_view trace_id, std::string_view document_id) {
  return step_id_in(trace_id, input_key(document_id));
}

bool belongs_to(const Document& document, std::string_view trace_id) {
  return string_at(lineage_in(document), "trace_id") == trace_id;
}

void record_reaches(const Env& env, const std::vector<Reach>& reaches) {
  const Millis now = env.clock.now();
  std::vector<Record> records;
  std::vector<const Reach*> pending;
  for (const auto& reach : reaches) {
    records.push_back({.id = reach_id(reach.trace_id, id_of(reach.document)),
                       .body = reach_body(reach, reach.external, now)});
    pending.push_back(&reach);
  }
  for (int round = 0; !records.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a trace's list of documents");
    const auto results = put_records(env.store, Table::reaches, records);
    std::vector<std::string> ids;
    std::vector<const Reach*> beaten;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].stored() || pending[i]->status != status::kChanged) continue;
      ids.push_back(std::move(records[i].id));
      beaten.push_back(pending[i]);
    }
    if (ids.empty()) return;
    records.clear();
    pending.clear();
    auto stored = env.store.get(Table::reaches, ids);
    for (std::size_t i = 0; i < stored.size(); ++i) {
      auto& record = stored[i];
      if (!record || string_at(record->body, "status") != status::kUnchanged) continue;
      record->body = reach_body(*beaten[i], object_at(record->body, "counts").contains("derived"), now);
      records.push_back(std::move(*record));
      pending.push_back(beaten[i]);
    }
  }
}

}  // namespace starflow
