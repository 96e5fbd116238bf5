#include "pipeline/records/visit.hpp"

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/relation.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {

std::string visit_id(std::string_view trace_id, std::string_view document_id) {
  return step_id_in(trace_id, hash_parts({document_id}, 24));
}

bool belongs_to(const Document& document, std::string_view trace_id) {
  return string_at(lineage_in(document), "trace_id") == trace_id;
}

void record_visits(const Env& env, const std::vector<Visit>& visits) {
  const Millis now = env.clock.now();
  const auto records = map_to(visits, [&](const Visit& visit) {
    FieldWriter out{{{"trace", visit.lineage.trace_id},
                     {"document", id_of(visit.document)},
                     {"status", visit.status},
                     {"at", now}}};
    out("anchor", visit.anchor);
    Document& counts = out.body["counts"].emplace_object();
    if (!is_relation(visit.document) && !is_transient(visit.document)) counts[visit.status] = 1;
    if (!visit.spends.empty()) counts[visit.spends] = 1;
    if (!visit.spends.empty() && !visit.lineage.branch.empty()) counts["@" + visit.lineage.branch] = 1;
    return Record{.id = visit_id(visit.lineage.trace_id, id_of(visit.document)), .body = std::move(out.body)};
  });
  const auto results = put_records(env.store, Table::visits, records);
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < visits.size(); ++i) {
    if (!results[i].stored() && visits[i].status == visited::kChanged) changed.push_back(records[i].id);
  }
  modify(env.store, Table::visits, std::move(changed), [&](Document& body) {
    if (string_at(body, "status") != visited::kUnchanged) return false;
    body["status"] = visited::kChanged;
    body["at"] = now;
    if (Document& counts = body.at("counts").as_object(); counts.erase(visited::kUnchanged) > 0)
      counts[visited::kChanged] = 1;
    return true;
  });
}

}  // namespace starflow
