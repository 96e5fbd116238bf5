#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Text with places for a document's fields: "{record}", or "{record|target}" for the first that has a value.
/// "{{" and "}}" stand for braces.
class FieldTemplate {
 public:
  /// Throws Invalid for a brace that is neither.
  explicit FieldTemplate(std::string_view text);

  bool has_fields() const { return !places_.empty(); }
  bool has_field(std::string_view name) const;
  /// The text before the first place.
  const std::string& head() const { return head_; }
  const std::string& as_written() const { return written_; }

  /// From the first of `documents` that has each field; null ones are passed over. Throws Invalid, naming
  /// the field, if it is missing or empty, or is a list or an object.
  /// `escape` is given each value, and the text so far.
  std::string fill(
      std::initializer_list<const Document*> documents,
      const std::function<std::string(const std::string& value, std::string_view before)>& escape = {}) const;

 private:
  struct Place {
    std::vector<std::string> names;
    std::string tail;
  };

  std::string written_;
  std::string head_;
  std::vector<Place> places_;
};

}  // namespace starflow
