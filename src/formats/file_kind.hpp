// Tells input of the wrong kind altogether from input with a bad first line. Neither check moves the window.
#pragma once

#include "formats/byte_window.hpp"

namespace starflow {

/// Throws Malformed unless JSON starts on one of the first few lines, within `max_bytes`.
void require_json(ByteWindow& window, std::size_t max_bytes);
/// Throws Malformed if the input is binary, or text in wide characters.
void require_text(ByteWindow& window);

}  // namespace starflow
