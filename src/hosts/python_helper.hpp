// The module `starflow_actor`, which the program carries for its process actors.
#pragma once

#include <string>

#include "model/embedded_files.hpp"

namespace starflow {

/// What a child adds to its PYTHONPATH to import it. Throws std::system_error.
std::string python_helper_path();

/// One zip archive.
EmbeddedFiles python_archive();

}  // namespace starflow
