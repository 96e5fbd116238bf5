#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "service/actors.hpp"

namespace starflow::cli {
namespace {

std::string subscriptions_of(const Document& actor) {
  std::vector<std::string_view> patterns{"targets"};
  for (const auto& pattern : array_at(actor, "on")) patterns.emplace_back(pattern.get_string());
  return join(patterns);
}

int list_known_actors(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::glance);
  const auto yes_or_no = [](std::string title, std::string_view key) {
    return Column{std::move(title),
                  [key](const Document& actor) { return flag_at(actor, key) ? "yes" : "no"; }};
  };
  const std::vector<Column> columns = {column("NAME", "name"),
                                       yes_or_no("ENABLED", "enabled"),
                                       yes_or_no("REPEATABLE", "repeatable"),
                                       column("CONCURRENCY", "concurrency"),
                                       column("BACKLOG", "backlog"),
                                       {"TAKES", subscriptions_of}};
  print_list(arguments, "actors", columns, {}, [&](const Paging& /*paging*/) {
    return Listing{list_actors(app.env(), app.config().actors, nullptr)};
  });
  return kComplete;
}

}  // namespace

Command actors_command() {
  const std::string help = "List the local actors, what each takes, and its backlog";
  return {"actors", help, {}, list_known_actors, {{"list", help, {}, list_known_actors}}};
}

}  // namespace starflow::cli
