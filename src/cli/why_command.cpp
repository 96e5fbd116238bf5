#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "graph/traces.hpp"
#include "model/json.hpp"

namespace starflow::cli {
namespace {

void print_chain(const Document& chain) {
  const json::array& links = array_at(chain, "links");
  print_line(cell(chain, "root_id") +
             (chain.contains("file") ? fmt::format("  ({})", cell(chain, "file")) : "") +
             (chain.contains("target") ? fmt::format("  (the target {})", cell(chain, "target")) : "") +
             (flag_at(chain, "deleted")   ? "  (deleted)"
              : flag_at(chain, "missing") ? "  (not stored)"
                                          : "") +
             (links.empty() ? " is a root: it was given, not derived." : ""));
  for (const auto& value : links) {
    const Document& link = value.get_object();
    const std::string actor = cell(link, "actor");
    const std::string predicate = cell(link, "predicate");
    std::string how =
        actor.empty() || predicate.empty() ? actor + predicate : fmt::format("{}, {}", actor, predicate);
    for (const std::string_view key : {"line", "row", "part"}) {
      if (link.contains(key)) how += fmt::format(", {} {}", key, cell(link, key));
    }
    print_line(fmt::format("  → {}  ({})", cell(link, "target"), how));
  }
}

void print_origins(const Document& answer) {
  print_line("\nIt exists because:");
  for (const auto& value : array_at(answer, "origins")) {
    const Document& origin = value.get_object();
    print_line(!origin.contains("input_id")
                   ? "  a user supplied it"
                   : fmt::format("  {} derived it from {}, in trace {}",
                                 origin.contains("actor") ? cell(origin, "actor") : "an actor",
                                 cell(origin, "input_id") + (flag_at(origin, "deleted") ? " (deleted)" : ""),
                                 cell(origin, "trace_id")));
  }
  if (flag_at(answer, "more_origins")) print_line("  … and more.");
}

void print_retracted(const Document& answer) {
  const Document& retracted = object_at(answer, "retracted");
  print_line(cell(answer, "id") +
             (flag_at(retracted, "named")
                  ? " is retracted, and stays out of its dataset."
                  : " rests only on what is retracted. A new chain to it brings it back."));
  for (const auto& value : array_at(retracted, "retractions")) {
    const Document& retraction = value.get_object();
    print_line(fmt::format("  Retracted {}{}{}", cell(retraction, "time"),
                           retraction.contains("key") ? " by " + cell(retraction, "key") : "",
                           retraction.contains("reason") ? ": " + cell(retraction, "reason") : ""));
    print_line("  To undo that: starflow restore " + cell(retraction, "id"));
  }
}

void print_why(const Document& answer) {
  if (answer.contains("retracted")) return print_retracted(answer);
  bool first = true;
  for (const auto& chain : array_at(answer, "chains")) {
    if (!std::exchange(first, false)) print_line("");
    print_chain(chain.get_object());
  }
  if (flag_at(answer, "more_chains")) print_line("\n… and more chains.");
  if (array_at(answer, "origins").size() > 1) print_origins(answer);
  if (!array_at(answer, "not_run").empty()) print_line("\nNot run on it:");
  for (const auto& value : array_at(answer, "not_run")) {
    const Document& skipped = value.get_object();
    print_line(
        fmt::format("  {}: {}{}{}", cell(skipped, "actor"), cell(skipped, "reason"),
                    skipped.contains("trace_id") ? ", in trace " + cell(skipped, "trace_id") : "",
                    skipped.contains("message") ? fmt::format(" ({})", cell(skipped, "message")) : ""));
  }
  const auto is_cycle = [](const json::value& skipped) { return skipped.at("reason") == "cycle"; };
  if (std::ranges::any_of(array_at(answer, "not_run"), is_cycle)) print_line(kCycleAdvice);
}

int explain(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const Document answer = why(app.env(), any_document_named(app, arguments, arguments.value("ID")));
  print_result(arguments, answer, [&] { print_why(answer); });
  return kComplete;
}

}  // namespace

Command why_command() {
  return {"why",
          "Show the chains from roots to a document, shortest first, and the actors that did not run on it",
          {{"ID", "", "The document, by its id or its value", Option::Count::required}, kValueDatasetOption},
          explain};
}

}  // namespace starflow::cli
