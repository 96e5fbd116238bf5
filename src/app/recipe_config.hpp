#pragma once

#include "items/settings.hpp"
#include "ports/local_actor.hpp"

namespace starflow {

/// The actor that a recipe's text describes. `source` is what messages call the text. Throws UsageError.
LocalActor read_recipe(const std::string& name, std::string_view toml, const std::string& source,
                       const Settings& settings);

}  // namespace starflow
