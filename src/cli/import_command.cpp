#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "service/imports.hpp"

namespace starflow::cli {
namespace {

struct Interrupted : std::exception {};

struct NamedImport {
  std::string shown;
  ImportRequest request;
};

std::vector<NamedImport> imports_from(const Arguments& arguments) {
  if (!arguments.has("FILE")) throw UsageError("name a file to import, or - for standard input");
  as_usage([&] { ImportReader::check(arguments.value("--format"), arguments.value("--column")); });
  for (const auto& path : arguments.values("FILE")) check_readable(path);
  const auto paths = arguments.values("FILE");
  return map_to(paths, [&](const std::string& path) {
    return NamedImport{path == "-" ? "standard input" : printable(path, 1000),
                       {ImportFile::at(path), arguments.value("--format"), arguments.value("--column"),
                        dataset_from(arguments), !arguments.has("--no-actors")}};
  });
}

// False, after saying why, if the file cannot be read to its end.
bool with_errors_logged(const NamedImport& named, ImportHooks hooks,
                        const std::function<void(const ImportHooks&)>& work) {
  hooks.rejected = [&](std::size_t line, std::string_view why) {
    log::error(line == 0 ? fmt::format("{}: {}", named.shown, why)
                         : fmt::format("{}:{}: {}", named.shown, line, why));
  };
  try {
    work(hooks);
    return true;
  } catch (const Invalid& error) {
    hooks.rejected(0, error.what());
    return false;
  }
}

// The indicators are printed as they come, since there may be millions.
int preview(const Arguments& arguments, const std::vector<NamedImport>& imports) {
  const bool as_json = arguments.has("--json");
  std::string_view separator;
  const auto show = [&](const Document& indicator) {
    if (as_json) return print(std::exchange(separator, ",\n")), print(to_json(indicator));
    print_line(fmt::format("{:<14}{}", cell(indicator, "dtype"), cell(indicator, "value", kLongestUrl)));
  };
  if (as_json) print("{\"indicators\":[");
  json::array reports;
  bool is_sound = true;
  for (const auto& named : imports) {
    const auto work = [&](const ImportHooks& hooks) {
      reports.emplace_back(preview_import(named.request, hooks));
    };
    is_sound = with_errors_logged(named, {.previewed = show}, work) &&
               integer_at(reports.back().get_object(), "rejected") == 0 && is_sound;
  }
  const Document totals = import_totals(reports);
  as_json ? print_line("],\n" + to_json(totals).substr(1))
          : (print_line(""), print_import_totals(totals), print_line("Nothing was stored."));
  return is_sound ? kComplete : kFailed;
}

void import_one(Run& run, const NamedImport& named) {
  Counts& inputs = run.summary.inputs;
  const auto write = [&](const std::function<void()>& work) {
    if (interruption().raised() || !run.write(work)) throw Interrupted();
  };
  const auto count = [&](const Counts& fates) {
    for (const auto& [fate, number] : fates) inputs[fate] += number, run.read += number;
  };
  const bool is_whole =
      with_errors_logged(named, {.write = write, .counted = count}, [&](const ImportHooks& hooks) {
        Document report = import_file(run.env, named.request, hooks);
        inputs["unrecognised"] += integer_at(report, "rejected");
        run.watch.add(std::string(string_at(report, "trace_id")));
        run.summary.imports->emplace_back(std::move(report));
      });
  if (!is_whole) ++inputs["unread"];
}

int import_files(const Arguments& arguments) {
  Config config = config_from(arguments);
  // Before signals are caught, so that they can end a wait for standard input.
  const auto imports = imports_from(arguments);
  if (arguments.has("--dry-run")) return preview(arguments, imports);
  const auto feed = [&](Run& run) {
    run.summary.imports.emplace();
    try {
      for (const auto& named : imports) import_one(run, named);
    } catch (const Interrupted&) {
      // The summary says so.
    }
  };
  return carry_out(arguments, std::move(config),
                   {.feed = feed, .runs_actors = !arguments.has("--no-actors")});
}

}  // namespace

Command import_command() {
  return {
      "import",
      "Store the indicators in reports, lists, spreadsheets, mail, STIX or MISP, and run the actors on them",
      {{"FILE", "", "The files (- for standard input)", Option::Count::any},
       {"--format", "FORMAT", join(kImportFormats) + " (default: by the file's extension)"},
       {"--column", "NAME", "Of a CSV file, read only this column"},
       {"--dataset", "NAME", "Where to store them (default: default)"},
       {"--dry-run", "", "List what is recognised, and store nothing"},
       {"--no-actors", "", "Only store"}},
      import_files};
}

}  // namespace starflow::cli
