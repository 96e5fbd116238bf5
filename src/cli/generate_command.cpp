#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/generated.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

int print_generated(const Arguments& arguments) {
  const std::map<std::string, decltype(&man_page)> makers = {
      {"man", man_page}, {"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}};
  const auto maker = makers.find(arguments.value("WHAT"));
  if (maker == makers.end())
    throw UsageError(
        fmt::format("generate takes man, bash, zsh or fish, not \"{}\"", printable(arguments.value("WHAT"))));
  print(maker->second(all_commands(), shared_options()));
  return kComplete;
}

}  // namespace

Command generate_command() {
  return {"generate",
          "Print the man page, or the completions for a shell",
          {{"WHAT", "", "man, bash, zsh or fish", Option::Count::required}},
          print_generated};
}

}  // namespace starflow::cli
