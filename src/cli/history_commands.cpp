// A document's past, and what analysts say of it.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "graph/history.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "service/corrections.hpp"

namespace starflow::cli {
namespace {

std::string details_of(const Document& revision) {
  auto parts = map_to(array_at(revision, "fields"),
                      [](const json::value& change) { return describe_field_change(change.get_object()); });
  if (revision.contains("retraction")) parts.push_back("retraction " + cell(revision, "retraction"));
  if (revision.contains("reason")) parts.push_back(cell(revision, "reason"));
  if (parts.empty() && revision.contains("input_id")) parts.push_back("from " + cell(revision, "input_id"));
  return printable(join(parts, "; "), 2000);
}

int show_history(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const std::string id = any_document_named(app, arguments, arguments.value("VALUE"));
  print_list(
      arguments, "changes",
      {column("TIME", "time"), column("CHANGE", "change"), column("BY", "by", 60), {"WHAT", details_of}},
      since_from(arguments, app.env()),
      [&](const Paging& paging) { return list_history(app.env(), app.graph(), id, paging); });
  return kComplete;
}

int tag_some(const Arguments& arguments) {
  const Document request =
      request_from(arguments, {"--query", "--dataset", "--note"}, {"VALUE", "--add", "--remove"}, {});
  const App app(config_from(arguments), App::Access::change);
  const Document result = as_usage([&] { return tag_documents({app.env(), app.graph()}, request); });
  for (const auto& error : array_at(result, "errors")) log::error(error.as_string());
  print_result(arguments, result, [&] {
    print_line(fmt::format("Changed {} of {}.", grouped(integer_at(result, "changed")),
                           counted(integer_at(result, "matched"), "document")));
  });
  return integer_at(result, "failed") > 0 ? kFailed : kComplete;
}

}  // namespace

Command history_command() {
  return {"history",
          "List a document's changes, newest first, with who made each and the old and new values",
          {{"VALUE", "", "The document, by its value or its id", Option::Count::required},
           kValueDatasetOption,
           kSinceOption,
           kLimitOption},
          show_history};
}

Command tag_command() {
  return {"tag",
          "Add or remove tags, or set a note. No actor runs for it",
          {{"VALUE", "", "The documents, by value or id", Option::Count::any},
           {"--query", "QUERY", "The documents that a search finds, in place of values"},
           {"--dataset", "NAME", "Where to look for the values or the matches"},
           {"--add", "TAG", "Repeat it for more"},
           {"--remove", "TAG", "Repeat it for more"},
           {"--note", "TEXT", "In place of the note that it has. An empty one removes that"}},
          tag_some};
}

}  // namespace starflow::cli
