#pragma once

#include "model/scope.hpp"
#include "ports/store.hpp"

namespace starflow {

/// `scope`, narrowed by the stored document that a target of 0.10.1 refers to. If that is missing or cannot
/// be read, no name or address is admitted.
Scope narrowed_by_stored_scope(Store& store, const Scope& scope, const Document& target);

}  // namespace starflow
