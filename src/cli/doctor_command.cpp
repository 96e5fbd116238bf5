#include <fmt/core.h>

#include <algorithm>

#include "app/checkup.hpp"
#include "app/server_mark.hpp"
#include "app/sources.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "http/api.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "service/api_keys.hpp"

namespace starflow::cli {
namespace {

constexpr std::array<std::string_view, 3> kFindingStatusNames = {"ok", "warning", "problem"};

std::string_view status_of(const Finding& finding) {
  return kFindingStatusNames.at(static_cast<std::size_t>(finding.status));
}

void describe_config(const Arguments& arguments, const Config& config, Finding& finding) {
  finding.message =
      arguments.has("--config") ? arguments.value("--config") : environment_variable("STARFLOW_CONFIG");
  if (!finding.message.empty()) return;
  if (server_settings(config.data)) {
    finding.message = "that of the server on this data folder";
  } else if (std::error_code error; std::filesystem::exists("starflow.toml", error)) {
    warn(finding, "starflow.toml is in this folder, but Starflow reads a config only if it is named",
         "Add --config starflow.toml, or run: export STARFLOW_CONFIG=starflow.toml");
  } else {
    finding.message = "none, so the defaults apply";
  }
}

void check_listening(const Config& config, const App* app, Finding& finding) {
  const HttpOptions options = http::listen_options(config.listen);
  if (config.api_key.empty() && (app == nullptr || !Keyring(app->env()).is_in_use()))
    http::require_loopback(options.host);
  if (server_runs_on(config.data)) {
    finding.message = "one runs on this data folder";
    return;
  }
  try {
    const HttpServer bound(options, {});
    finding.message = "can listen on " + config.listen;
  } catch (const UsageError& error) {
    warn(finding, error.what(),
         "Only `serve` needs it. Unless that is your server, set `listen` to another.");
  }
}

int run_checkup(const Arguments& arguments) {
  Checkup checkup;
  std::optional<Config> config;
  checkup.run(
      "config", "Mend that and run this again, since the other checks need the config.",
      [&](Finding& finding) { describe_config(arguments, config.emplace(config_from(arguments)), finding); });
  if (config) {
    const auto app = checkup.check_back_ends(*config);
    checkup.check_disk(*config);
    checkup.run("server", "Mend `listen`, or give the server a key.",
                [&](Finding& finding) { check_listening(*config, app.get(), finding); });
    checkup.check_actors(*config, app.get());
  }

  const auto& findings = checkup.findings();
  const auto problems = std::ranges::count(findings, Finding::Status::problem, &Finding::status);
  const auto warnings = std::ranges::count(findings, Finding::Status::warning, &Finding::status);
  json::array checks;
  for (const Finding& finding : findings) {
    checks.push_back(Document{{"subject", finding.subject},
                              {"status", status_of(finding)},
                              {"message", finding.message},
                              {"advice", finding.advice}});
  }
  print_result(arguments, {{"problems", problems}, {"warnings", warnings}, {"checks", checks}}, [&] {
    for (const Finding& finding : findings) {
      print_line(
          fmt::format("{:8} {}: {}", status_of(finding), finding.subject, printable(finding.message, 2000)));
      if (!finding.advice.empty()) print_line(fmt::format("{:8} {}", "", finding.advice));
    }
    print_line(fmt::format("{}, {}.", counted(problems, "problem"), counted(warnings, "warning")));
  });
  return problems > 0 ? kFailed : kComplete;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Check the config, the services, the actors' programs and keys, and the disk",
          {{"--listen", "HOST:PORT", "Where a server would listen (default: 127.0.0.1:5000)"}},
          run_checkup};
}

}  // namespace starflow::cli
