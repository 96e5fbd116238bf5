#pragma once

#include "pipeline/records/env.hpp"

namespace starflow::cli {

/// Draws a trace's expansion: documents, the steps on each, and what each yielded or why it did not run.
void print_trace_tree(const Env& env, const Document& trace, std::size_t most_lines);

}  // namespace starflow::cli
