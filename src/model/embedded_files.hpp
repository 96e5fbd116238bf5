// Files that the build puts into the program, so that a copy of it needs nothing beside it.
#pragma once

#include <string_view>
#include <vector>

namespace starflow {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};
using EmbeddedFiles = std::vector<EmbeddedFile>;

}  // namespace starflow
