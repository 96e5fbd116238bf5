// Writing documents: inserts, duplicates, conflicts and merges.
#pragma once

#include <span>
#include <string>

#include "pipeline/env.hpp"
#include "pipeline/outcome.hpp"

namespace starflow {

/// Decides each item whose outcome is still undecided, and writes those that change the store. Items for one
/// id take effect in order, as one revision.
void write_documents(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes);

/// The mark that holds the hash of what was first stored under an id. It is written before the first update.
std::string first_content_mark(std::string_view document_id);

}  // namespace starflow
