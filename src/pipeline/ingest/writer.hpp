// Writing documents: inserts, duplicates, conflicts and merges.
#pragma once

#include <span>
#include <string>

#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Decides each item whose outcome is still undecided, and writes those that change the store. Items for one
/// id take effect in order, as one revision.
void write_documents(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes);

}  // namespace starflow
