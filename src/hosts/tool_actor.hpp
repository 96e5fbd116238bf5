// A command-line tool as an actor: one run a step, and one document a line.
#pragma once

#include <filesystem>
#include <set>

#include "hosts/tool_arguments.hpp"
#include "model/limits.hpp"

namespace starflow {

struct ToolSpec {
  std::string name;
  ToolArguments arguments;
  std::filesystem::path folder;
  SizeLimits limits;
  /// Those that mean success.
  std::set<int> exit_codes;

  /// Empty if the tool gets no input.
  FieldTemplate input;
  /// A line that is no JSON object is an event, and not a failure.
  bool skips_bad_lines = false;

  /// Empty if the indicators in each line are emitted.
  std::string dtype;
  /// Where a line of text goes. Empty if each line is a JSON object.
  std::string field;
  /// Filled from the output.
  FieldTemplate key;
  std::string predicate;
};

/// Throws UsageError if the program cannot be found or may not be run.
std::unique_ptr<Actor> make_tool_actor(ToolSpec spec);

}  // namespace starflow
