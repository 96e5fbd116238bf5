#pragma once

#include "graph/listing.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// What is empty does not apply.
struct LetterFilter {
  std::string reason;
  std::string actor;
};

/// Newest first. A large body is left out, and `get_dead_letter` has it.
Listing list_dead_letters(const Env& env, const LetterFilter& filter, const Paging& paging);
/// {"count", "reasons", "actors", "more", "after"}. With "more", only the latest were counted. "after" is a
/// first cursor for `act_on_dead_letters` that leaves out what comes later.
Document count_dead_letters(const Env& env, const LetterFilter& filter);
/// The ids of those that are there now, oldest first.
void for_each_dead_letter(const Env& env, const LetterFilter& filter,
                          const std::function<void(const std::string& id)>& visit);
/// Does `act` to one page of them, the oldest first, and gives what it gives. One that it fails on has the
/// outcome "kept", and a "msg". The later pages leave out what has come since the first.
Listing act_on_dead_letters(const Env& env, const LetterFilter& filter, const Paging& paging,
                            const std::function<Document(const std::string& id)>& act);
Document get_dead_letter(const Env& env, const std::string& id);
/// {"id", "outcome"}
Document drop_dead_letter(const Env& env, const std::string& id);

/// Sends a letter on its way again and removes it: {"id", "outcome", "trace_id", "step"}. Throws Invalid, and
/// keeps a letter, if it is rejected at once. A step that fails again later becomes a letter again.
Document replay_dead_letter(const Env& env, const std::string& id, bool as_update);

}  // namespace starflow
