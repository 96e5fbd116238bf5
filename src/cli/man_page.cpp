#include <fmt/core.h>

#include <cctype>

#include "cli/generated.hpp"

namespace starflow::cli {
namespace {

constexpr std::string_view kManPageEnd = R"(.SH EXIT STATUS
.IP 0
The work is complete.
.IP 1
Something failed, such as a step, an input or a check.
.IP 2
The command line or a setting is wrong.
.IP 3
A trace was cut short by a budget.
.IP 4
Work is still running, or waits for a quota.
.SH ENVIRONMENT
.TP
.BR STARFLOW_CONFIG ", " STARFLOW_DATA
The config file and the data folder, where no flag names them.
.TP
.B STARFLOW_API_KEY
An admin's key for the server.
.TP
.BI STARFLOW_KEY_ ACTOR
The key that an actor shows to its service.
.SH FILES
The service reads
.I /etc/starflow/starflow.toml
and
.IR /etc/starflow/secrets ,
and stores the graph in
.IR /var/lib/starflow .
.SH SEE ALSO
The manual starts at
.IR /usr/share/doc/starflow/docs/README.md .
)";

// Roff would set dashes and quotes in forms that a shell does not take.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes = {{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                           {'`', "\\(ga"}, {'"', "\\(dq"}, {'~', "\\(ti"}};
  std::string escaped = "\\&";
  for (const char letter : text) {
    const auto escape = escapes.find(letter);
    escaped += escape == escapes.end() ? std::string_view(&letter, 1) : escape->second;
  }
  return escaped;
}

std::string options_in_roff(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text +=
        fmt::format(".TP\n\\fB{}\\fP{} \\fI{}\\fP\n{}\n", roff(option.name),
                    option.count == Option::Count::any ? "..." : "", roff(option.value), roff(option.help));
  }
  return text;
}

std::string command_in_roff(const std::string& parent, const Command& command) {
  const std::string name = parent + " " + command.name;
  std::string text =
      fmt::format(".SS {}\n{}.\n{}", roff(name), roff(command.help), options_in_roff(command.options));
  text += ".PP\n.EX\n";
  for (const std::string& example : command.examples) text += roff("$ " + example) + "\n";
  text += ".EE\n";
  for (const Command& subcommand : command.subcommands) text += command_in_roff(name, subcommand);
  return text;
}

}  // namespace

std::string man_page(const Command& top, const std::vector<Option>& shared) {
  std::string page = fmt::format(
      ".TH STARFLOW 1 \"\" Starflow\n.nh\n.ad l\n.SH NAME\nstarflow \\- recursive enrichment of documents\n"
      ".SH SYNOPSIS\n.B starflow\n.I COMMAND\n.RI [ OPTION ]...\n.SH DESCRIPTION\n{}\n",
      roff(top.help));
  std::string_view job;
  for (const Command& command : top.subcommands) {
    if (command.job != job) {
      page += ".SH ";
      for (const unsigned char letter : job = command.job) page += static_cast<char>(std::toupper(letter));
      page += "\n";
    }
    page += command_in_roff(top.name, command);
  }
  return page.append(".SH OPTIONS\nEvery command takes these.\n")
      .append(options_in_roff(shared))
      .append(kManPageEnd);
}

}  // namespace starflow::cli
