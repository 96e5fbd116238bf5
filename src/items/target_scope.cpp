#include "items/target_scope.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

Scope stored_scope(Store& store, std::string_view id) {
  const auto stored = fetch_document(store, id);
  if (!stored || dtype_of(*stored) != "scope") throw Invalid("no such scope is stored");
  Document lists;
  for (const auto& [theirs, ours] : {std::pair("inScope", "allow"), std::pair("outOfScope", "deny")}) {
    if (const auto* rules = field(*stored, theirs); rules != nullptr && !rules->is_null())
      lists[ours] = *rules;
  }
  return Scope::from_json(lists);
}

}  // namespace

Scope narrowed_by_stored_scope(Store& store, const Scope& scope, const Document& target) {
  const std::string_view id = scope_id_of(target);
  if (id.empty()) return scope;
  try {
    return scope.narrowed_by(stored_scope(store, id));
  } catch (const Invalid& error) {
    log::warning(fmt::format("the target {} may reach no name or address, for its scope {}: {}",
                             printable(id_of(target)), printable(id), error.what()));
  }
  Scope nothing;
  for (const std::string_view rule : {"scope.invalid", "192.0.2.0"}) nothing.allow(rule), nothing.deny(rule);
  nothing.passive = scope.passive;
  nothing.tlp = scope.tlp;
  return nothing;
}

}  // namespace starflow
