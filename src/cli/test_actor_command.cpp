#include <fmt/core.h>

#include "app/dry_run.hpp"
#include "app/saved_replies.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/step_records.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "service/targets.hpp"

namespace starflow::cli {
namespace {

// A name such as "input.json" counts even if it is missing, so that a slip is not run as a target.
bool names_file(const std::string& input) {
  const std::filesystem::path path(input);
  std::error_code error;
  if (input == "-" || (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error)))
    return true;
  return input.find("://") == std::string::npos && path.extension().string().starts_with(".json");
}

// Unlike `run`, it goes no further than a fault: a test of half its inputs would mislead.
void visit_documents(const std::string& name, ByteSource source, const SizeLimits& limits,
                     const std::function<void(Document)>& visit) {
  DocumentReader reader(std::move(source), limits);
  std::size_t line = 1;
  try {
    while (auto item = reader.next()) {
      line = item->line;
      if (!item->document) throw Invalid(item->error);
      visit(std::move(*item->document));
    }
  } catch (const Invalid& error) {
    throw UsageError(fmt::format("{}:{}: {}", name == "-" ? "standard input" : name, line, error.what()));
  }
}

std::vector<Document> documents_under(const Arguments& arguments, std::string_view option,
                                      SizeLimits limits) {
  // A record wraps its document.
  limits.max_document_bytes *= 2;
  ++limits.max_nesting;
  std::vector<Document> documents;
  for (const auto& path : arguments.values(option))
    visit_documents(path, open_input(path), limits,
                    [&](Document document) { documents.push_back(std::move(document)); });
  return documents;
}

void visit_test_inputs(const Arguments& arguments, const SizeLimits& limits,
                       const std::function<void(Document)>& visit) {
  const std::string input = arguments.value("INPUT");
  if (input.starts_with('{')) return visit_documents("INPUT", read_from(input), limits, visit);
  if (names_file(input)) return visit_documents(input, open_input(input), limits, visit);
  as_usage([&] { visit(make_target(arguments.value("NAME"), input, "", 0, SystemClock().now())); });
}

// As JSON, one record a line, so that a file of them reads well in a diff.
void print_records(const Arguments& arguments, const std::vector<Document>& records, bool first) {
  for (const auto& record : records) {
    if (arguments.has("--json")) {
      print((std::exchange(first, false) ? "[\n" : ",\n") + to_json(record));
    } else {
      print_line(describe_record(record));
    }
  }
  if (records.size() == 1 && !arguments.has("--json")) print_line("  nothing");
  flush_output();
}

int report_differences(const Arguments& arguments, const std::vector<std::string>& differences,
                       bool only_errors) {
  only_errors = only_errors && differences.empty();
  Document result{{"matches", differences.empty()},
                  {"differences", json::array(differences.begin(), differences.end())}};
  if (only_errors) result["only_errors"] = true;
  print_result(arguments, result, [&] {
    for (const auto& line : differences) print_line(line);
    const std::string status =
        differences.empty() ? "matches" : counted(std::ssize(differences), "difference") + " from";
    print_line(
        fmt::format("{} {}{}", status, arguments.value("--expect"),
                    only_errors ? ", but all that matched is errors: the actor failed on every input" : ""));
  });
  return differences.empty() ? kComplete : kFailed;
}

int test_actor(Arguments arguments) {
  arguments.given["--enable"].push_back(arguments.value("NAME"));
  const Config config = config_from(arguments);
  const SizeLimits& limits = config.settings.limits;
  const std::vector<Document> expected = documents_under(arguments, "--expect", limits);
  const auto reply_files = arguments.values("--reply");
  DryRun dry_run(config, arguments.value("NAME"), documents_under(arguments, "--stored", limits),
                 map_to(reply_files, read_saved_reply));

  std::vector<Document> actual;
  std::size_t steps = 0;
  std::size_t failed = 0;
  visit_test_inputs(arguments, limits, [&](Document input) {
    std::vector<Document> records = dry_run.step(std::move(input));
    if (records.back().contains("error")) ++failed;
    if (arguments.has("--expect")) {
      std::ranges::move(records, std::back_inserter(actual));
    } else {
      print_records(arguments, records, steps == 0);
    }
    ++steps;
  });
  if (steps == 0) throw UsageError("the input holds no document");
  if (arguments.has("--expect"))
    return report_differences(arguments, record_differences(expected, actual), failed == steps);
  if (arguments.has("--json")) print_line("\n]");
  return failed > 0 ? kFailed : kComplete;
}

}  // namespace

Command test_actor_command() {
  return {
      "test-actor",
      "Show what one actor would yield, and store nothing",
      {{"NAME", "", "The actor, enabled or not", Option::Count::required},
       {"INPUT", "", "A file of documents (- for standard input), one document as JSON, or a target's text",
        Option::Count::required},
       {"--expect", "FILE", "Compare with this output of --json, and exit 1 if they differ"},
       {"--stored", "FILE", "Documents that a target can name and the actor can read"},
       {"--reply", "FILE",
        "For a recipe: a saved reply, in place of the network. Repeat it for further requests"}},
      test_actor};
}

}  // namespace starflow::cli
