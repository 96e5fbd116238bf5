#pragma once

#include <string_view>

namespace starflow {

/// AMQP's topic rule: words are separated by dots, "*" matches one word and "#" zero or more.
bool topic_matches(std::string_view pattern, std::string_view key);

}  // namespace starflow
