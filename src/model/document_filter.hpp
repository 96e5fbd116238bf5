#pragma once

#include <string>

namespace starflow {

/// Empty members do not apply.
struct DocumentFilter {
  std::string dataset;
  std::string dtype;
  /// The trace's root, what it derived, the known documents that it passed through, and what the
  /// steps that it shares derived.
  std::string trace;
};

}  // namespace starflow
