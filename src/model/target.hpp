#pragma once

#include <string_view>

#include "model/scope.hpp"
#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

bool is_target(const Document& document);
/// Empty for a target that is only stored.
std::string_view actor_of(const Document& target);
bool is_recurring(const Document& target);
/// Whether a firing that differs from the one before is to store a `change`.
bool reports_changes(const Document& target);
Millis delay_of(const Document& target);
/// That of an actor's input, unless it is a target with none that names a stored document.
std::string_view dataset_for_outputs(const Document& input, const Document* named);
/// The scope that it lists itself.
Scope own_scope_of(const Document& target);
// Only in 0.10.1.
Millis not_before(const Document& target);
bool is_overdue(const Document& target, Millis now);
/// Of the stored document that lists its scope.
std::string_view scope_id_of(const Document& target);

/// Throws Invalid if the router could not act on it.
void check_target(const Document& target);

}  // namespace starflow
