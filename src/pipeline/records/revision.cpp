#include "pipeline/records/revision.hpp"

#include <fmt/core.h>

#include <charconv>

#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/text.hpp"
#include "pipeline/records/step.hpp"

namespace starflow {
namespace {

constexpr auto kRevisionFields = [](auto& field, auto& revision) {
  field("link", revision.document_id);
  field("kind", revision.kind);
  field("input", revision.origin.input);
  field("actor", revision.origin.actor);
  field("trace", revision.origin.trace);
  field("anchor", revision.origin.anchor);
  field("sources", revision.sources);
  field("key", revision.key_name);
  field("retraction", revision.retraction);
  field("reason", revision.reason);
  field("void_by", revision.void_by);
};

}  // namespace

Record Revision::to_record(std::string_view base_rev, std::size_t number) const {
  Document body = write_fields(*this, kRevisionFields);
  json::array& fields = body["changes"].emplace_array();
  for (const FieldChange& change : changes) fields.emplace_back(change.to_json());
  std::uint64_t generation = 0;
  std::from_chars(base_rev.begin(), base_rev.end(), generation);
  // CouchDB lists those of one millisecond by id.
  std::string id = fmt::format("{}{:010}{:05}{}", document_key(document_id), generation, number,
                               hash_parts({base_rev, to_json(body)}, 12));
  body["at"] = at;
  return {.id = std::move(id), .body = std::move(body)};
}

bool Revision::is_void(const FieldPath& path, InForce& in_force) const {
  return std::ranges::any_of(void_by, [&](const std::string& mark) {
    const std::size_t space = mark.find(' ');
    return (space == std::string::npos || mark.substr(space + 1) == field_key(document_id, path)) &&
           in_force.has(mark.substr(0, space));
  });
}

Revision Revision::from_record(const Record& record) {
  Revision revision =
      read_fields(record.body, Revision{.at = integer_at(record.body, "at")}, kRevisionFields);
  for (const auto& change : array_at(record.body, "changes"))
    revision.changes.push_back(FieldChange::from_json(change.as_object()));
  return revision;
}

std::string field_key(std::string_view document_id, const FieldPath& path) {
  return hash_parts({document_id, join(path, "\n")}, 12);
}

std::set<std::string> field_keys(const Document& document) {
  std::set<std::string> keys;
  for (const FieldChange& given : changes_between({}, document))
    keys.insert(field_key(id_of(document), given.path));
  return keys;
}

void for_each_revision(const Env& env, const std::string& document_id,
                       const std::function<void(const Revision&)>& visit, std::optional<Millis> from,
                       std::optional<Millis> until) {
  for_each_record(env.store, {.table = Table::history, .link = document_id, .from = from, .until = until},
                  [&](const Record& record) { visit(Revision::from_record(record)); });
}

void forget_history(const Env& env, const std::vector<std::string>& document_ids) {
  for_each_found(env.store, Table::history, By::link, document_ids, [&](const std::vector<Record>& records) {
    remove_records(env.store, Table::history, records);
  });
}

json::array changes_over_time(const Env& env, const std::vector<std::string>& document_ids, Millis since,
                              Millis until, const std::function<bool(const Revision&)>& counts) {
  // Most have no history, and this spares them a reading each.
  std::set<std::string> keys;
  env.store.find(Table::history, By::link, document_ids, [&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) keys.insert(id.substr(0, id.find('-') + 1));
  });
  json::array changes;
  for (const std::string& id : document_ids) {
    if (!keys.contains(document_key(id))) continue;
    std::map<FieldPath, FieldChange> fields;
    const auto take = [&](const Revision& revision) {
      if (revision.kind == revised::kTagged || (counts && !counts(revision))) return;
      for (const FieldChange& change : revision.changes)
        fields.try_emplace(change.path, change).first->second.after = change.after;
    };
    for_each_revision(env, id, take, since + 1, until);
    for (const auto& [path, net] : fields) {
      if (same_field(net.before, net.after)) continue;
      Document& entry = changes.emplace_back(Document{{"id", id}}).get_object();
      for (const auto& member : net.describe()) entry[member.key()] = member.value();
    }
  }
  return changes;
}

}  // namespace starflow
