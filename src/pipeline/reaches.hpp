// A trace's own documents are found by their lineage. A reach records any other that it came to.
#pragma once

#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

namespace status {
inline constexpr std::string_view kNew = "new";
inline constexpr std::string_view kChanged = "changed";
inline constexpr std::string_view kUnchanged = "unchanged";
}  // namespace status

struct Reach {
  std::string_view trace_id;
  const Document& document;
  std::string_view status;
  /// It came from an external actor, so no step counts it toward max_documents.
  bool external = false;
};

/// The first for a trace and document stays, except that `changed` replaces `unchanged`.
void record_reaches(const Env& env, const std::vector<Reach>& reaches);

std::string reach_id(std::string_view trace_id, std::string_view document_id);
/// Whether the document's stored lineage names this trace.
bool belongs_to(const Document& document, std::string_view trace_id);

}  // namespace starflow
