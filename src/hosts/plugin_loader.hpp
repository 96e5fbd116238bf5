#pragma once

#include <filesystem>
#include <string>

#include "starflow/actor.hpp"

namespace starflow {

/// The actor that the plugin's start hook defines. The library stays loaded for good, since a thread that
/// ignores its time-out may be in it. Throws UsageError.
ActorDefinition load_plugin(const std::string& name, const std::filesystem::path& library);

}  // namespace starflow
