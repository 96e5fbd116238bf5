#pragma once

namespace starflow::cli {

/// Call it first in `main`.
void tune_allocator();

}  // namespace starflow::cli
