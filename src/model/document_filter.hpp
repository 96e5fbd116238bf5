#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/time.hpp"

namespace starflow {

/// Empty members do not apply.
struct DocumentFilter {
  std::string dataset;
  /// Any of them.
  std::vector<std::string> dtypes;
  /// The trace's root, what it derived, the known documents that it passed through, and what the
  /// steps that it shares derived.
  std::string trace;
  // These two need the search index.
  std::optional<std::string> query;
  std::optional<Millis> seen_since;
};

}  // namespace starflow
