// Where settings come from. Each source gives JSON in the config file's shape, or throws UsageError.
#pragma once

#include <filesystem>
#include <string>

#include "formats/reader.hpp"

namespace starflow {

/// With its paths made absolute, and "folder" added: where its actors run.
Document read_config_file(const std::filesystem::path& path);
Document read_environment();
/// `source` is what a message calls the text.
Document parse_toml(std::string_view text, const std::string& source);

/// Empty if it is not set.
std::string environment_variable(const char* name);
/// `url`, with the user and password of the variables "<prefix>_USER" and "<prefix>_PASSWORD[_FILE]" if it
/// has none.
std::string with_credentials(const std::string& url, const std::string& prefix);

/// Puts the lines of each "@FILE" among the scope's rules in its place. The path is relative to `folder`.
void expand_scope_lists(Document& settings, const std::filesystem::path& folder);

}  // namespace starflow
