#pragma once

#include <cstddef>

namespace starflow {

/// Bounds on what comes in.
struct SizeLimits {
  std::size_t max_document_bytes = std::size_t{4} << 20U;
  std::size_t max_request_bytes = std::size_t{32} << 20U;
  std::size_t max_nesting = 64;
};

}  // namespace starflow
