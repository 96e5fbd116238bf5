#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace starflow {

/// A program that has been found, and how to start it.
struct Command {
  std::filesystem::path program;
  /// From the program's name on.
  std::vector<std::string> arguments;
  std::filesystem::path folder;
  /// "NAME=value", beside the environment or in place of what that has.
  std::vector<std::string> variables;
  /// Of the actors' keys in the environment, it gets this one alone.
  std::string key_variable;
};

/// Looks for the first word on PATH, or from `folder` if it has a slash. An empty folder is the current one.
/// Throws UsageError if there is no such program or it may not be run.
Command find_command(std::vector<std::string> words, const std::filesystem::path& folder);

}  // namespace starflow
