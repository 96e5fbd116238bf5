// A trace's own documents are found by their lineage. A visit records any other that it came to.
#pragma once

#include <string>
#include <vector>

#include "pipeline/records/env.hpp"

namespace starflow {

namespace visited {
inline constexpr std::string_view kNew = "new";
inline constexpr std::string_view kChanged = "changed";
inline constexpr std::string_view kUnchanged = "unchanged";
}  // namespace visited

struct Visit {
  const Lineage& lineage;
  const Document& document;
  std::string_view status;
  /// For an external actor's output, which no step counts: "derived", "looped" or nothing.
  std::string_view spends;
  /// For a transient: the stored document that it comes from.
  std::string_view anchor;
};

/// The first for a trace and document stays, except that `changed` replaces `unchanged`.
void record_visits(const Env& env, const std::vector<Visit>& visits);

std::string visit_id(std::string_view trace_id, std::string_view document_id);
/// Whether the document's stored lineage names this trace.
bool belongs_to(const Document& document, std::string_view trace_id);

}  // namespace starflow
