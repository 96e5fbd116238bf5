#pragma once

#include <string>

#include "starflow/document.hpp"

namespace starflow {

/// What a person would call the document, on one line. Empty if it has only its id.
std::string label_of(const Document& document, std::size_t max_bytes);

}  // namespace starflow
