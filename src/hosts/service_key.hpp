#pragma once

#include "ports/local_actor.hpp"

namespace starflow {

/// Whether the option `key_file` or the actor's variable is set.
bool has_key(const LocalActor& actor);
/// Empty if it has none and needs none. From now on it is hidden. Throws UsageError.
std::string read_key(const LocalActor& actor);
/// Has the value of every STARFLOW_KEY_ variable hidden.
void hide_keys_of_environment();

}  // namespace starflow
