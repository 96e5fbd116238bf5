#pragma once

#include "app/section.hpp"
#include "hosts/process_actor.hpp"

namespace starflow {

/// The actor that an entry with `tool` declares. `place` gives its name, folder and limits. Throws
/// UsageError.
ActorDefinition tool_actor(const Section& entry, const ProcessSpec& place);

}  // namespace starflow
