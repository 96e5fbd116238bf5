// An actor in any language: a long-lived child process that speaks JSON Lines.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "model/limits.hpp"
#include "starflow/actor.hpp"

namespace starflow {

struct ProcessSpec {
  std::string name;
  std::vector<std::string> command;
  /// Where the child runs, and where a program with a slash in its name is looked for.
  std::filesystem::path folder;
  SizeLimits limits;
};

/// The child starts with the first step. Call receive() on one long-lived thread, and destroy the actor
/// there. Throws UsageError if the program cannot be found or may not be run.
std::unique_ptr<Actor> make_process_actor(ProcessSpec spec, const Document& options);

/// Starts the program and gives it no step. Throws UsageError, or a Failure, if it does not come up.
void try_starting(const ProcessSpec& spec);

}  // namespace starflow
