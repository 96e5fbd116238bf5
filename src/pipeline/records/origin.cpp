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
  field("trace", origin.trace);
  field("anchor", origin.anchor);
  field("void_by", origin.void_by);
  field("fields", origin.fields);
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

Origin Origin::from_record(const Record& record) { return read_fields(record.body, Origin(), kOriginFields); }

std::vector<OriginOf> first_origins(const Env& env, const std::vector<const Document*>& documents) {
  auto marks =
      load_marks(env, map_to(documents, [](const Document* each) { return std::string(id_of(*each)); }));
  auto firsts = map_to(marks, [](DocumentMark& mark) {
    return OriginOf{std::move(mark.document_id), std::move(mark.life), {}, true};
  });
  const auto records = get_records(
      env.store, Table::origins, map_to(firsts, [](const OriginOf& first) { return first.to_record().id; }));
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    const auto& record = records[i];
    firsts[i].origin = record ? Origin::from_record(*record) : Origin::told_by(*documents[i]);
  }
  return firsts;
}

void for_each_further_origin(const Env& env, std::span<const OriginOf> firsts,
                             const std::function<void(OriginOf&)>& visit) {
  std::map<std::string_view, const OriginOf*> by_id;
  for (const OriginOf& first : firsts) by_id[first.document_id] = &first;
  const auto keys = map_to(by_id, [](const auto& entry) { return document_key(entry.first); });
  for_each_found(env.store, Table::origins, By::prefix, keys, [&](const std::vector<Record>& records) {
    for (const Record& record : records) {
      const OriginOf& first = *by_id.at(string_at(record.body, "output"));
      OriginOf further{first.document_id, text_at(record.body, "life"), Origin::from_record(record)};
      if (!DocumentMark{.life = first.life}.outlives(further.life) &&
          !further.origin.is_same_step(first.origin))
        visit(further);
    }
  });
}

std::vector<Origin> load_origins(const Env& env, const Document& document, std::size_t limit) {
  const OriginOf first = first_origins(env, {&document}).front();
  std::vector origins{first.origin};
  const Query further{.table = Table::origins, .prefix = document_key(first.document_id), .limit = limit};
  for (const auto& record : env.store.list(further).records) {
    Origin origin = Origin::from_record(record);
    if (!DocumentMark{.life = first.life}.outlives(string_at(record.body, "life")) &&
        !origin.is_same_step(first.origin))
      origins.push_back(std::move(origin));
  }
  InForce in_force(env);
  std::erase_if(origins, [&](const Origin& origin) { return in_force.has_any(origin.void_by); });
  return origins;
}

}  // namespace starflow
