// A field has the value that its last change gave it, of those that are not retracted. With none, it has the
// value that the document was first stored with, unless that derivation is retracted too and no other gave
// the field. So fields, too, come out the same in whatever order retractions are undone.
#pragma once

#include "pipeline/records/revision.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

/// For when documents are where they belong.
class FieldReverts {
 public:
  FieldReverts(const Env& env, const std::string& retraction_id, const std::string& key_name)
      : env_(env),
        in_force_(env),
        author_{.kind = std::string(revised::kReverted), .key_name = key_name, .retraction = retraction_id} {}

  /// The documents that steps on these have changed.
  void add_written_from(const std::vector<std::string>& anchors);
  /// Those of these that a retracted step may have written into, or that have been reverted before.
  void add_written_into(const std::vector<std::string>& document_ids);
  void run();

 private:
  void add(By by, const std::vector<std::string>& ids);
  /// Removes those that still count.
  void keep_retracted(std::vector<OriginOf>& origins);
  /// By field_key. Nothing if the first origin counts, or it is not known what the others gave.
  std::optional<std::set<std::string>> given_by_the_others(const Document& document);
  void revert(Document& document);

  const Env& env_;
  InForce in_force_;
  Revision author_;
  TemporarySet documents_;
};

/// The fields that the document was first stored with, as far as its history tells, but for its envelope.
std::vector<FieldPath> fields_first_given(const Env& env, const Document& document);

}  // namespace starflow
