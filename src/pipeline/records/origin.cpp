#include "pipeline/records/origin.hpp"

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {
namespace {

constexpr auto kOriginFields = [](auto& field, auto& origin) {
  field("input", origin.input);
  field("actor", origin.actor);
  field("in_trace", origin.trace);
  field("anchor", origin.anchor);
};

}  // namespace

Origin Origin::of(const Lineage& lineage, std::string_view anchor) {
  if (lineage.is_root() || lineage.parent_id.empty()) return {};
  return {lineage.parent_id, lineage.actor_path.size() > 1 ? lineage.actor_path.back() : "", lineage.trace_id,
          std::string(anchor)};
}

Origin Origin::told_by(const Document& document) {
  const Document& told = lineage_in(document);
  Lineage lineage{.trace_id = text_at(told, "trace_id"),
                  .parent_id = text_at(told, "parent_id"),
                  .depth = integer_at(told, "depth"),
                  .branch = text_at(told, "branch")};
  lineage.hop = integer_at(told, "hop", lineage.depth + 1);
  if (const auto& path = array_at(told, "actor_path"); path.size() > 1 && path.back().is_string())
    lineage.actor_path.emplace_back(path.back().get_string());
  return of(lineage, lineage.parent_id);
}

Record Origin::to_record(std::string_view document_id, std::string_view life, bool first) const {
  FieldWriter out{write_fields(*this, kOriginFields)};
  out("output", document_id);
  out("life", life);
  const std::string own =
      first ? std::string("first").append(life) : hash_parts({life, input, actor, trace}, 20);
  return {.id = document_key(document_id) + own, .body = std::move(out.body)};
}

std::vector<Origin> load_origins(const Env& env, const Document& document, std::size_t limit) {
  const std::string id(id_of(document));
  const DocumentMark mark = load_marks(env, {id}).front();
  const auto first = get_one(env.store, Table::origins, Origin().to_record(id, mark.life, true).id);
  std::vector<Origin> origins{first ? read_fields(first->body, Origin(), kOriginFields)
                                    : Origin::told_by(document)};
  for (const auto& record :
       env.store.list({.table = Table::origins, .prefix = document_key(id), .limit = limit}).records) {
    Origin origin = read_fields(record.body, Origin(), kOriginFields);
    if (!mark.outlives(string_at(record.body, "life")) && !origin.is_same_step(origins.front()))
      origins.push_back(std::move(origin));
  }
  return origins;
}

}  // namespace starflow
