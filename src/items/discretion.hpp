// Whom a trace's actors may contact, and what they may tell them.
#pragma once

#include "items/registry.hpp"
#include "items/settings.hpp"
#include "model/indicator.hpp"
#include "model/scope.hpp"
#include "ports/store.hpp"

namespace starflow {

// A null `actor` is an external one, of which nothing is known.

/// "passive" or "tlp" if the scope keeps the actor from running, and else empty.
std::string_view contact_stop(const LocalActor* actor, const Scope& scope);
/// Whether this process runs the actor's steps. A passive one leaves those of other traces to a process that
/// is not.
inline bool may_run_here(const Settings& settings, const LocalActor* actor) {
  return contact_stop(actor, settings.bounds.scope).empty();
}
/// Whether the actor could pass on a value with that marking, and may not.
bool would_leak(const LocalActor* actor, std::string_view tlp);

/// Whether `known-benign` keeps the actor off the subject of a step. What a user gives it as a target, it
/// gets.
bool is_kept_off(const Settings& settings, const LocalActor* actor, const Lineage& lineage,
                 bool is_own_target, const Document& subject);

/// Notes that these values were imported with those markings. That holds in every dataset, and is never
/// loosened.
void mark_values(Store& store, const std::vector<std::pair<Indicator, std::string>>& marked);
/// For each document, the strictest marking above green of what it is about, or of a domain that this lies
/// in. Empty for one that has none, or is null.
std::vector<std::string> markings_of(Store& store, const std::vector<const Document*>& documents);

}  // namespace starflow
