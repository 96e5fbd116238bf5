// The keys that actors show to services, and keeping them out of all that Starflow writes.
#pragma once

#include <string>
#include <string_view>

namespace starflow {

inline constexpr std::string_view kKeyVariablePrefix = "STARFLOW_KEY_";
inline constexpr std::string_view kHiddenKey = "[hidden key]";

/// "STARFLOW_KEY_MY_ACTOR" for "my-actor".
std::string key_variable(std::string_view actor);

/// From now on `without_keys` hides it, unless it is so short that it would be found in any text.
void hide_key(std::string_view key);
/// With kHiddenKey for each key, also where it is escaped as in a URL or in JSON. Thread safe.
std::string without_keys(std::string text);

}  // namespace starflow
