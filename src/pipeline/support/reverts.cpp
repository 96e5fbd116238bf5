#include "pipeline/support/reverts.hpp"

#include "model/annotation.hpp"
#include "model/fields.hpp"
#include "model/relation.hpp"
#include "model/text.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/support/edits.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

struct FieldPast {
  FieldValue rightful;
  /// Its last change, which may have been noted and not made.
  FieldChange last;
  bool is_in_question = false;
};

}  // namespace

void FieldReverts::add_written_from(const std::vector<std::string>& anchors) { add(By::parent, anchors); }

void FieldReverts::add_written_into(const std::vector<std::string>& document_ids) {
  add(By::link, document_ids);
  for_each_stored(env_.store, Table::documents, document_ids, [&](const std::vector<Record>& records) {
    auto documents = map_to(records, [](const Record& record) { return &record.body; });
    std::erase_if(documents, [](const Document* document) { return is_relation(*document); });
    auto firsts = first_origins(env_, documents);
    keep_retracted(firsts);
    for (const OriginOf& first : firsts) documents_.insert(first.document_id);
  });
}

void FieldReverts::keep_retracted(std::vector<OriginOf>& origins) {
  std::set<std::string> anchors;
  for (const OriginOf& of : origins) anchors.insert(of.origin.anchor);
  const auto gone = retracted_among(env_, anchors);
  std::erase_if(origins, [&](const OriginOf& of) {
    return !gone.contains(of.origin.anchor) && !in_force_.has_any(of.origin.void_by);
  });
}

std::optional<std::set<std::string>> FieldReverts::given_by_the_others(const Document& document) {
  auto first = first_origins(env_, {&document});
  keep_retracted(first);
  if (first.empty()) return std::nullopt;
  // By field, and by the empty one for those of which that is not known.
  std::map<std::string, std::vector<OriginOf>> givers;
  std::set<std::string> given;
  const auto weigh = [&](const std::string& field) {
    auto& origins = givers[field];
    const std::size_t all = origins.size();
    keep_retracted(origins);
    if (std::exchange(origins, {}).size() < all) given.insert(field);
  };
  for_each_further_origin(env_, first, [&](OriginOf& of) {
    if (of.origin.fields.empty()) of.origin.fields = {""};
    for (const std::string& field : std::exchange(of.origin.fields, {})) {
      if (!given.contains(field)) givers[field].push_back(of);
      if (givers[field].size() == kPageRecords) weigh(field);
    }
  });
  for (const auto& each : givers) weigh(each.first);
  return given.contains("") || given.empty() ? std::nullopt : std::optional(given);
}

void FieldReverts::add(By by, const std::vector<std::string>& ids) {
  for_each_found(env_.store, Table::history, by, ids, [&](const std::vector<Record>& records) {
    for (const Record& record : records) {
      const std::string_view id = string_at(record.body, "link");
      // What a step wrote into its own input goes and comes with that.
      if (record.body.contains("void_by") || string_at(record.body, "kind") == revised::kReverted ||
          (record.body.contains("anchor") && string_at(record.body, "anchor") != id))
        documents_.insert(id);
    }
  });
}

void FieldReverts::revert(Document& document) {
  const std::string id(id_of(document));
  std::set<std::string> anchors;
  for_each_revision(env_, id, [&](const Revision& revision) { anchors.insert(revision.origin.anchor); });
  const auto gone = retracted_among(env_, anchors);
  std::map<FieldPath, FieldPast> fields;
  if (const auto given = given_by_the_others(document)) {
    for (const FieldPath& path : fields_first_given(env_, document)) {
      if (!given->contains(field_key(id, path))) fields[path] = {{}, {path, value_at(document, path)}, true};
    }
  }
  for_each_revision(env_, id, [&](const Revision& revision) {
    for (const FieldChange& change : revision.changes) {
      const bool counts = revision.kind != revised::kReverted && !gone.contains(revision.origin.anchor) &&
                          !revision.is_void(change.path, in_force_);
      FieldPast& field = fields.try_emplace(change.path, FieldPast{change.before}).first->second;
      if (counts) field.rightful = change.after;
      field.is_in_question = !counts;
      field.last = change;
    }
  });
  for (const auto& [path, field] : fields) {
    // Any other value was written past Starflow.
    const FieldValue now = value_at(document, path);
    if (field.is_in_question && (same_field(now, field.last.after) || same_field(now, field.last.before)))
      set_field(document, path, field.rightful);
  }
}

std::vector<FieldPath> fields_first_given(const Env& env, const Document& document) {
  std::map<FieldPath, bool> was_there;
  for_each_revision(env, std::string(id_of(document)), [&](const Revision& revision) {
    for (const FieldChange& change : revision.changes)
      was_there.try_emplace(change.path, change.before.has_value());
  });
  for (const FieldChange& present : changes_between({}, document)) was_there.try_emplace(present.path, true);
  std::vector<FieldPath> paths;
  for (const auto& [path, is_first] : was_there) {
    const bool is_annotation = path.size() > 1 && path[0] == "extensions" && path[1] == kAnnotationKey;
    if (is_first && !is_annotation &&
        !is_word_in(path[0], " dtype dataset version schema_version schemaVersion "))
      paths.push_back(path);
  }
  return paths;
}

void FieldReverts::run() {
  documents_.for_each_part([&](const std::vector<std::string>& ids) {
    std::vector<std::string> faults;
    edit_documents(
        env_, ids, author_, [this](Document& document) { revert(document); }, faults);
    for (const std::string& fault : faults) log::warning("fields are not reverted in " + fault);
  });
}

}  // namespace starflow
