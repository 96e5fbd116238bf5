#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "cli/arguments.hpp"

namespace starflow::cli {
namespace {

// The commands come first, since the options that they all share would push them off the screen.
class Help final : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    if (app->get_parent() != nullptr) return Formatter::make_help(app, std::move(name), mode);
    return make_description(app) + make_usage(app, std::move(name)) + make_subcommands(app, mode) +
           make_groups(app, mode) + "\n" + make_footer(app);
  }
};

class Parser {
 public:
  explicit Parser(const std::vector<Option>& shared) : shared_(shared) {}

  void describe(CLI::App& app, const Command& command) {
    commands_[&app] = &command;
    if (!command.job.empty()) app.group(command.job);
    std::string footer = command.examples.size() == 1 ? "Example:" : "Examples:";
    for (const auto& example : command.examples) footer += "\n  " + example;
    app.footer(footer);
    for (const auto& option : command.options) add(app, option);
    for (const auto& option : shared_) add(app, option)->group("Shared options");
    for (const auto& subcommand : command.subcommands)
      describe(*app.add_subcommand(subcommand.name, subcommand.help)->group("Commands"), subcommand);
    // Else a file named like a command would be taken for one.
    app.require_subcommand(0, 1);
  }

  const Command& chosen(const CLI::App& app) const {
    const auto parsed = app.get_subcommands();
    return parsed.empty() ? *commands_.at(&app) : chosen(*parsed.front());
  }

  Arguments arguments() const {
    Arguments arguments;
    for (const auto& [parsed, option] : options_) {
      for (const auto& value : parsed->results()) arguments.given[option->name].push_back(value);
    }
    return arguments;
  }

 private:
  CLI::Option* add(CLI::App& app, const Option& option) {
    CLI::Option* added = option.is_named() && option.value.empty()
                             ? app.add_flag(option.name)->disable_flag_override()
                             : app.add_option(option.name);
    added->description(option.help)->type_name(option.value)->take_all();
    if (option.count == Option::Count::required) added->required();
    if (option.count == Option::Count::any) added->expected(1, -1)->allow_extra_args();
    options_.emplace_back(added, &option);
    return added;
  }

  const std::vector<Option>& shared_;
  std::map<const CLI::App*, const Command*> commands_;
  std::vector<std::pair<const CLI::Option*, const Option*>> options_;
};

}  // namespace

int parse_and_run(const Command& top, const std::vector<Option>& shared, int argc, char** argv) {
  CLI::App app(top.help, top.name);
  app.set_version_flag("--version", "starflow " STARFLOW_VERSION);
  app.formatter(std::make_shared<Help>());
  Parser parser(shared);
  parser.describe(app, top);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kComplete : kUsage;
  }
  const Command& command = parser.chosen(app);
  if (command.run) return command.run(parser.arguments());
  std::cerr << app.help();
  return kUsage;
}

}  // namespace starflow::cli
