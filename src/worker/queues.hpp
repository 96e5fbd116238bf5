// The queues of an external actor, and which of the messages on them are meant for it.
#pragma once

#include <string>
#include <vector>

#include "ports/bus.hpp"
#include "starflow/actor.hpp"

namespace starflow {

std::string targets_queue(std::string_view actor);
/// Where failed steps wait, so that they take no room from new ones.
std::string retries_queue(std::string_view actor);

/// Those two, and one for each dtype in the actor's `on`. No message reaches two of them.
std::vector<QueueSpec> actor_queues(const ActorDefinition& actor);

/// Whether it is on its way to the server, which will announce it. Then an actor takes it only if it is
/// transient, since no announcement follows those.
bool is_bound_for_server(const Message& message);

}  // namespace starflow
