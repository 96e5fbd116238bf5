#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "graph/retractions.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "service/actors.hpp"
#include "service/corrections.hpp"

namespace starflow::cli {
namespace {

std::string subject_of(const Document& retraction) {
  for (const std::string_view key : {"query", "trace", "actor", "rerun"}) {
    if (retraction.contains(key)) return fmt::format("{} {}", key, cell(retraction, key, 80));
  }
  const json::array& ids = array_at(retraction, "ids");
  const auto others = integer_at(retraction, "named") - 1;
  return (ids.empty() ? "" : printable(ids.front().as_string(), 80)) +
         (others > 0 ? fmt::format(" and {} more", grouped(others)) : "");
}

void print_some(const Document& retraction, std::string_view label, std::string_view counts,
                std::string_view suffix) {
  const Document& by_dtype = object_at(retraction, counts);
  print_labelled(label, by_dtype.empty() ? "" : all_counts(by_dtype).append(suffix));
  const json::array& ids = array_at(retraction, fmt::format("{}_ids", counts));
  std::int64_t more = -std::ssize(ids);
  for (const auto& count : by_dtype) more += count.key() == "relation" ? 0 : count.value().as_int64();
  for (const auto& id : ids) print_labelled("", "  " + printable(id.as_string(), 600));
  if (more > 0) print_labelled("", fmt::format("  … and {} more", grouped(more)));
}

int retract_some(const Arguments& arguments) {
  const Document request = request_from(arguments, {"--query", "--trace", "--actor", "--dataset", "--reason"},
                                        {"VALUE"}, {"--dry-run"});
  const App app(config_from(arguments), arguments.has("--dry-run") ? App::Access::read : App::Access::change);
  const Document retraction = as_usage([&] { return retract({app.env(), app.graph()}, request); });
  print_result(arguments, retraction, [&] { print_retraction(arguments, retraction); });
  return kComplete;
}

int list_all_retractions(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const auto removed = [](const Document& retraction) {
    return retraction.at("state") == "done" ? all_counts(object_at(retraction, "removed")) : "(unfinished)";
  };
  print_list(arguments, "retractions",
             {column("ID", "id"),
              column("TIME", "time"),
              column("KEY", "key"),
              {"OF", subject_of},
              {"REMOVED", removed},
              column("REASON", "reason", 80)},
             since_from(arguments, app.env()),
             [&](const Paging& paging) { return list_retractions(app.env(), paging); });
  return kComplete;
}

int restore_one(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::change);
  const Document result = restore({app.env(), app.graph()}, arguments.value("ID"));
  print_result(arguments, result, [&] {
    const Document& restored = object_at(result, "restored");
    print_labelled("Restored", restored.empty()
                                   ? "no document: it took none, or other retractions keep them out"
                                   : all_counts(restored));
  });
  if (app.is_alone() && steps_waiting(app.env()) > 0)
    log::info("steps are open; the next `starflow run`, `add` or `serve` runs them");
  return kComplete;
}

}  // namespace

void print_retraction(const Arguments& arguments, const Document& retraction) {
  const bool is_dry = flag_at(retraction, "dry_run");
  if (flag_at(retraction, "already"))
    print_line(fmt::format("That is retracted already, since {}.", cell(retraction, "time")));
  if (object_at(retraction, "removed").empty()) print_labelled(is_dry ? "To go" : "Removed", "no document");
  print_some(retraction, is_dry ? "To go" : "Removed", "removed", "");
  print_some(retraction, is_dry ? "To stay" : "Stayed", "stayed", ", through another chain");
  if (const auto steps = integer_at(retraction, "cancelled_steps"); steps > 0)
    print_labelled("Stopped", counted(steps, "open step"));
  print_line(is_dry ? "This was a dry run, and nothing has changed."
                    : fmt::format("To undo it: starflow restore {}{}", cell(retraction, "id"),
                                  flags_to_repeat(arguments)));
}

Command retract_command() {
  return {"retract",
          "Take documents out of the graph, with all that rests only on them",
          {{"VALUE", "", "By value or id. These stay out until they are restored", Option::Count::any},
           {"--query", "QUERY", "The documents that a search finds, in place of values"},
           {"--trace", "ID", "What this trace derived. It bars no value"},
           {"--actor", "NAME", "What this actor derived. It bars no value"},
           {"--dataset", "NAME", "Where to look for the values or the matches"},
           {"--reason", "TEXT", "For `why`, `history` and `retractions` to show"},
           {"--dry-run", "", "Say what would go, and change nothing"}},
          retract_some};
}

Command retractions_command() {
  return {"retractions",
          "List the retractions, newest first",
          {kSinceOption, kLimitOption},
          list_all_retractions};
}

Command restore_command() {
  return {"restore",
          "Undo a retraction",
          {{"ID", "", "As `retractions` lists it", Option::Count::required}},
          restore_one};
}

}  // namespace starflow::cli
