#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Emits a `url` for each distinct link in a message, in a target's own text, or in the stored document
/// that a target names.
void extract_urls(Context& step);
/// The same for every kind of indicator, and in titles and bodies too.
void extract_indicators(Context& step);

}  // namespace starflow
