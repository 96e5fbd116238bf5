#pragma once

#include "graph/listing.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// Newest first. A large body is left out, and `get_dead_letter` has it.
Listing list_dead_letters(const Env& env, const Paging& paging);
/// The ids of those that are there now, oldest first.
void for_each_dead_letter(const Env& env, const std::function<void(const std::string& id)>& visit);
Document get_dead_letter(const Env& env, const std::string& id);
void drop_dead_letter(const Env& env, const std::string& id);

/// Sends a letter on its way again and removes it: {"id", "outcome", "trace_id"}. Throws Invalid, and keeps a
/// letter, if it is rejected at once. A step that fails again later becomes a letter again.
Document replay_dead_letter(const Env& env, const std::string& id, bool as_update);

}  // namespace starflow
