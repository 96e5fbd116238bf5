#pragma once

#include <filesystem>
#include <vector>

#include "app/section.hpp"
#include "items/settings.hpp"
#include "ports/local_actor.hpp"

namespace starflow {

/// The built-in actors and those of [actors], with what that and `enable` say of them. Throws UsageError.
std::vector<LocalActor> configure_actors(const Section& top, const std::filesystem::path& folder,
                                         const Settings& settings);

/// The key `contacts` of an actor or a recipe.
Contacts contacts_in(const Section& table, Contacts fallback);

/// Throws UsageError, naming those there are, or saying how to enable this one.
const LocalActor& require_actor(const std::vector<LocalActor>& actors, std::string_view name);

}  // namespace starflow
