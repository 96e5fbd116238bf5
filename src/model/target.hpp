#pragma once

#include <string_view>

#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

bool is_target(const Document& document);
/// Empty for a target that is only stored.
std::string_view actor_of(const Document& target);
bool is_recurring(const Document& target);
Millis delay_of(const Document& target);

/// Throws Invalid if the router could not act on it.
void check_target(const Document& target);

}  // namespace starflow
