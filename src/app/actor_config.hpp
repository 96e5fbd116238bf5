#pragma once

#include <filesystem>
#include <vector>

#include "app/section.hpp"
#include "model/limits.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// The built-in actors and those of [actors], with what that and `enable` say of them. Throws UsageError.
std::vector<ActorDefinition> configure_actors(const Section& top, const std::filesystem::path& folder,
                                              const SizeLimits& limits);

/// Throws UsageError, naming those there are, or saying how to enable this one.
const ActorDefinition& require_actor(const std::vector<ActorDefinition>& actors, std::string_view name);

}  // namespace starflow
