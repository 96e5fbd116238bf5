// Files for other programs that are made from the command definitions.
#pragma once

#include "cli/arguments.hpp"

namespace starflow::cli {

/// In roff.
std::string man_page(const Command& top, const std::vector<Option>& shared);

std::string bash_completions(const Command& top, const std::vector<Option>& shared);
std::string zsh_completions(const Command& top, const std::vector<Option>& shared);
std::string fish_completions(const Command& top, const std::vector<Option>& shared);

}  // namespace starflow::cli
