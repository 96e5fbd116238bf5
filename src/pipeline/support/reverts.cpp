#include "pipeline/support/reverts.hpp"

#include "model/fields.hpp"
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
}

void FieldReverts::add(By by, const std::vector<std::string>& ids) {
  for_each_found(env_.store, Table::history, by, ids, [&](const std::vector<Record>& records) {
    for (const Record& record : records) {
      const std::string_view id = string_at(record.body, "link");
      // What a step wrote into its own input goes and comes with that.
      if (record.body.contains("void_by") ||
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
  for_each_revision(env_, id, [&](const Revision& revision) {
    for (const FieldChange& change : revision.changes) {
      const auto voids = [&](const std::string& mark) {
        const std::size_t space = mark.find(' ');
        return (space == std::string::npos || mark.substr(space + 1) == field_key(id, change.path)) &&
               in_force_.has(mark.substr(0, space));
      };
      const bool counts = revision.kind != revised::kReverted && !gone.contains(revision.origin.anchor) &&
                          std::ranges::none_of(revision.void_by, voids);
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

void FieldReverts::run() {
  documents_.for_each_part([&](const std::vector<std::string>& ids) {
    std::vector<std::string> faults;
    edit_documents(
        env_, ids, author_, [this](Document& document) { revert(document); }, faults);
    for (const std::string& fault : faults) log::warning("fields are not reverted in " + fault);
  });
}

}  // namespace starflow
