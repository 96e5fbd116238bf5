// What differs between two revisions of a document, field by field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

using FieldPath = std::vector<std::string>;
/// Nothing if the field is absent.
using FieldValue = std::optional<json::value>;

struct FieldChange {
  FieldPath path;
  FieldValue before;
  FieldValue after;

  /// {"field", "old", "new"}, without the value that is absent.
  Document describe() const;
  Document to_json() const;
  static FieldChange from_json(const Document& stored);
};

/// Of the content and the annotation. It goes down to the members of objects, unless they are very many.
std::vector<FieldChange> changes_between(const Document& before, const Document& after);

FieldValue value_at(const Document& document, const FieldPath& path);
bool same_field(const FieldValue& left, const FieldValue& right);
/// Removing a field also removes the objects that this leaves empty. False if a value is in the way.
bool set_field(Document& document, const FieldPath& path, const FieldValue& value);

}  // namespace starflow
