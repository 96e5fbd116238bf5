#pragma once

#include <string_view>
#include <vector>

#include "starflow/document.hpp"

namespace starflow {

/// Whether Starflow makes relations with this predicate without the config adding it.
bool is_standard_predicate(std::string_view predicate);

bool is_relation(const Document& document);
/// Without StarIntel's namespace.
std::string_view predicate_of(const Document& relation);
// The ids at a relation's ends, in any generation.
std::string_view source_of(const Document& relation);
/// In 0.9 the object may be a list. Each is given once.
std::vector<std::string_view> targets_of(const Document& relation);

}  // namespace starflow
