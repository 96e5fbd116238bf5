#include <fmt/core.h>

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

std::string key_of(const Document& actor) {
  const Document& key = object_at(actor, "key");
  if (key.empty()) return "-";
  const std::string_view note = flag_at(key, "required") ? "" : " (optional)";
  return cell(key, "variable").append(flag_at(key, "given") ? " (given)" : note);
}

std::string quotas_of(const Document& actor) {
  const auto uses = map_to(array_at(actor, "quotas"), [](const json::value& quota) {
    return fmt::format("{} of {}", cell(quota.get_object(), "used"), cell(quota.get_object(), "quota"));
  });
  return uses.empty() ? "-" : join(uses);
}

void print_hold(const Document& actor) {
  const Document& hold = object_at(actor, "waiting");
  if (hold.empty()) return;
  const std::int64_t steps = integer_at(actor, "waiting_steps");
  print_line(fmt::format("{} waits until {}, with {}{}: {}", cell(actor, "name"), cell(hold, "until"),
                         std::cmp_less(steps, kMostCountedWaiting) ? "" : "at least ", counted(steps, "step"),
                         cell(hold, "message")));
}

int list_known_actors(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::glance);
  const auto yes_or_no = [](std::string title, std::string_view key) {
    return Column{std::move(title),
                  [key](const Document& actor) { return flag_at(actor, key) ? "yes" : "no"; }};
  };
  std::vector<Column> columns = {column("NAME", "name"),
                                 yes_or_no("ENABLED", "enabled"),
                                 yes_or_no("REPEATABLE", "repeatable"),
                                 column("CONCURRENCY", "concurrency"),
                                 column("BACKLOG", "backlog"),
                                 {"TAKES", subscriptions_of}};
  if (arguments.has("--all"))
    columns.insert(columns.end() - 1,
                   {column("CONTACTS", "contacts"), {"KEY", key_of}, {"QUOTA", quotas_of}});
  const json::array actors = list_actors(app.env(), app.config().actors, nullptr);
  print_list(arguments, "actors", columns, {}, [&](const Paging& /*paging*/) { return Listing{actors}; });
  if (arguments.has("--json")) return kComplete;
  for (const auto& actor : actors) print_hold(actor.get_object());
  return kComplete;
}

}  // namespace

Command actors_command() {
  const std::string help = "List the local actors, what each takes, its backlog, and why it waits";
  const Option all{"--all", "", "Also whom each contacts, the key that it needs, and its quota"};
  return {"actors", help, {all}, list_known_actors, {{"list", help, {all}, list_known_actors}}};
}

}  // namespace starflow::cli
