// What analysts say of a document. It is no part of the content, so it makes no actor run again.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Its member of "extensions".
inline constexpr std::string_view kAnnotationKey = "starflow";

struct Annotation {
  std::set<std::string> tags;
  std::string note;

  static Annotation of(const Document& document);
  /// Throws Invalid if the document has no place for it, or there are too many tags.
  void write_to(Document& document) const;
};

/// Without the spaces around it. Throws Invalid.
std::string checked_tag(std::string_view tag);
void check_note(std::string_view note);

}  // namespace starflow
