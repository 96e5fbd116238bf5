// Which commands there are, what job each serves, and its examples.
#include <algorithm>

#include "cli/commands.hpp"

namespace starflow::cli {
namespace {

struct Listed {
  Command command;
  /// What follows the command's name.
  std::vector<std::string> examples;
};

// A subcommand gets the examples that name it.
void add_job(Command& top, const std::string& job, const std::vector<Listed>& commands) {
  for (const auto& [listed, examples] : commands) {
    Command& command = top.subcommands.emplace_back(listed);
    command.job = job;
    for (const std::string& rest : examples) {
      command.examples.push_back(top.name + " " + command.name + (rest.empty() ? "" : " ") + rest);
      const auto named =
          std::ranges::find(command.subcommands, rest.substr(0, rest.find(' ')), &Command::name);
      if (named != command.subcommands.end()) named->examples.push_back(command.examples.back());
    }
  }
}

}  // namespace

Command all_commands() {
  Command top{
      .name = "starflow",
      .help = "Feed in documents and targets, let actors derive more, and ask the graph that results.",
      .examples = {"starflow import report.md", "starflow related example.org --depth 2",
                   "starflow retract --help"}};
  add_job(top, "Set up",
          {{init_command(), {"my-project"}},
           {doctor_command(), {"--config starflow.toml"}},
           {actors_command(), {"--all", "list --json"}},
           {test_actor_command(), {"url-extractor messages.jsonl", "parent-domain www.example.org"}}});
  add_job(
      top, "Bring data in",
      {{add_command(), {"'hxxps://login.example[.]org/verify' 192.0.2.7 --dataset case-1"}},
       {import_command(), {"report.md --dry-run", "feed.csv --column indicator --dataset case-1"}},
       {run_command(), {"messages.jsonl", "--enable parent-domain --actor parent-domain www.example.org"}},
       {targets_command(),
        {"add --actor dns-resolver --every 1h --report-changes example.org", "list --actor dns-resolver",
         "change TARGET-ID --every 1d", "stop TARGET-ID"}}});
  add_job(top, "Ask the graph",
          {{search_command(), {"'dtype:url *.example.org'", "ip:192.0.2.0/24 --count"}},
           {show_command(), {"example.org"}},
           {related_command(), {"example.org --depth 2 --dtype host"}},
           {path_command(), {"example.org 192.0.2.7"}},
           {common_command(), {"example.org example.net"}},
           {why_command(), {"192.0.2.7"}},
           {history_command(), {"example.org --since 7d"}},
           {export_command(),
            {"--format misp --dataset case-1", "--format list --defang --query tag:malicious"}}});
  add_job(top, "Correct and redo",
          {{tag_command(), {"example.org --add malicious --note 'Serves the kit'"}},
           {retract_command(), {"192.0.2.7 --dry-run", "192.0.2.7 --reason 'Shared hosting'"}},
           {retractions_command(), {"--since 7d"}},
           {restore_command(), {"RETRACTION-ID"}},
           {rerun_command(), {"--actor url-extractor --replace --dry-run"}},
           {datasets_command(), {"list", "delete case-1"}}});
  add_job(top, "Follow the work",
          {{traces_command(),
            {"list --state truncated", "show example.org", "wait example.org --timeout 5m",
             "cancel example.org", "continue example.org --max-depth 12", "diff TARGET-ID"}},
           {events_command(), {"--type stopped", "list --actor dns-resolver --since 1h"}},
           {dead_letters_command(),
            {"list --reason failed", "count", "show LETTER-ID", "replay --all --actor dns-resolver",
             "drop LETTER-ID"}}});
  add_job(top, "Run it for a team",
          {{serve_command(), {"--config starflow.toml --listen 127.0.0.1:5000"}},
           {keys_command(), {"add analyst --role write", "list", "revoke analyst"}},
           {worker_command(), {"--actor dns-resolver --amqp amqp://localhost"}},
           {compact_command(), {"--data /var/lib/starflow"}},
           {generate_command(),
            {"bash > ~/.local/share/bash-completion/completions/starflow", "man | man -l -"}}});
  return top;
}

}  // namespace starflow::cli
