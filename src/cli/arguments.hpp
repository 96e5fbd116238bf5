// Commands as data, so that only parser.cpp knows the parsing library.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace starflow::cli {

enum Exit : int {
  kComplete = 0,
  kFailed = 1,
  kUsage = 2,
  kTruncated = 3,
  kStillRunning = 4,
  kInterrupted = 130
};

struct Arguments {
  /// By the name in Option, dashes included. A flag that is set has one empty value.
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  bool has(std::string_view name) const { return given.contains(name); }
  /// The last one given, or else empty.
  std::string value(std::string_view name) const { return has(name) ? given.find(name)->second.back() : ""; }
  std::vector<std::string> values(std::string_view name) const {
    return has(name) ? given.find(name)->second : std::vector<std::string>();
  }
};

struct Option {
  enum class Count { optional, required, any };
  /// "--name", or "NAME" for a positional one.
  std::string name;
  /// What the value is called in the help. Empty for a flag or a positional.
  std::string value;
  std::string help;
  /// For a positional one. A named one may always be repeated.
  Count count = Count::optional;

  bool is_named() const { return name.starts_with("--"); }
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;
  /// With subcommands, what runs when none is named.
  std::function<int(const Arguments&)> run;
  std::vector<Command> subcommands;
  /// The heading that it stands under in the help.
  std::string job;
  /// Whole command lines.
  std::vector<std::string> examples;
};

/// Runs the command that the arguments name, and gives its exit code. `shared` options go anywhere.
int parse_and_run(const Command& top, const std::vector<Option>& shared, int argc, char** argv);

}  // namespace starflow::cli
