// Each script walks the words before the cursor to find the command, and offers what that takes.
#include <fmt/core.h>

#include <set>

#include "cli/generated.hpp"
#include "cli/shared_options.hpp"

namespace starflow::cli {
namespace {

using CommandsByPath = std::vector<std::pair<std::string, const Command*>>;

// A path is such as "starflow/traces/show".
CommandsByPath commands_by_path(const Command& top) {
  CommandsByPath commands = {{top.name, &top}};
  for (std::size_t next = 0; next < commands.size(); ++next) {
    for (const Command& subcommand : commands[next].second->subcommands)
      commands.emplace_back(commands[next].first + "/" + subcommand.name, &subcommand);
  }
  return commands;
}

std::string paths_of(const CommandsByPath& commands, std::string_view between) {
  std::string paths;
  for (const auto& [path, command] : commands) paths.append(paths.empty() ? "" : between).append(path);
  return paths;
}

std::string options_with_values(const CommandsByPath& commands, const std::vector<Option>& shared,
                                std::string_view between) {
  std::set<std::string> names;
  const auto add = [&](const std::vector<Option>& options) {
    for (const Option& option : options) {
      if (!option.value.empty()) names.insert(option.name);
    }
  };
  add(shared);
  for (const auto& [path, command] : commands) add(command->options);
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : between).append(name);
  return text;
}

std::string names_of_options(const std::vector<Option>& options) {
  std::string names;
  for (const Option& option : options) {
    if (option.is_named()) names += " " + option.name;
  }
  return names;
}

// In what bash and zsh have in common. It sets `offers`, which is empty where a file may follow.
std::string offers_function(const Command& top, const std::vector<Option>& shared) {
  const CommandsByPath commands = commands_by_path(top);
  std::string cases;
  for (const auto& [path, command] : commands) {
    std::string names;
    for (const Command& subcommand : command->subcommands) names += " " + subcommand.name;
    cases +=
        fmt::format("    {}) verbs='{}' flags='{}' ;;\n", path, names, names_of_options(command->options));
  }
  return fmt::format(R"(# The word at the cursor, and then those before it.
_starflow_offers() {{
  local current=$1 at=starflow is_value='' word verbs flags
  shift
  for word; do
    if [[ -n $is_value ]]; then [[ $word == = ]] || is_value=''; continue; fi
    case $word in {}) is_value=yes ;; esac
    case $at/$word in {}) at=$at/$word ;; esac
  done
  case $at in
{}  esac
  offers=$verbs
  if [[ $current == -* ]]; then offers="$flags{} --help"; fi
  if [[ -n $is_value ]]; then offers=''; fi
}}
)",
                     options_with_values(commands, shared, "|"), paths_of(commands, "|"), cases,
                     names_of_options(shared));
}

std::string fish_options(std::string_view condition, const std::vector<Option>& options) {
  std::string lines;
  for (const Option& option : options) {
    if (!option.is_named()) continue;
    lines += fmt::format("complete -c starflow{} -l {}{} -d {}\n", condition, option.name.substr(2),
                         option.value.empty() ? "" : " -r -F", shell_word(option.help));
  }
  return lines;
}

}  // namespace

std::string bash_completions(const Command& top, const std::vector<Option>& shared) {
  return offers_function(top, shared) + R"sh(_starflow() {
  local offers
  _starflow_offers "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[@]:1:COMP_CWORD-1}"
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _starflow starflow
)sh";
}

std::string zsh_completions(const Command& top, const std::vector<Option>& shared) {
  return "#compdef starflow\n" + offers_function(top, shared) + R"(local offers
_starflow_offers "${words[CURRENT]}" "${(@)words[2,CURRENT-1]}"
if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi
)";
}

std::string fish_completions(const Command& top, const std::vector<Option>& shared) {
  const CommandsByPath commands = commands_by_path(top);
  std::string script = fmt::format(R"(function __starflow_at
  set -l at starflow
  set -l before
  for word in (commandline -opc)[2..]
    if not contains -- "$before" {}; and contains -- $at/$word {}
      set at $at/$word
    end
    set before $word
  end
  test $at = $argv[1]
end
)",
                                   options_with_values(commands, shared, " "), paths_of(commands, " "));
  for (const auto& [path, command] : commands) {
    const std::string condition = fmt::format(" -n '__starflow_at {}'", path);
    for (const Command& subcommand : command->subcommands) {
      script += fmt::format("complete -c starflow{} -f -a {} -d {}\n", condition, subcommand.name,
                            shell_word(subcommand.help));
    }
    script += fish_options(condition, command->options);
  }
  return script + fish_options("", shared);
}

}  // namespace starflow::cli
