#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "service/export.hpp"

namespace starflow::cli {
namespace {

int export_documents(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  ExportRequest request{.filter = {.dataset = arguments.value("--dataset"),
                                   .dtypes = listed_words(arguments.values("--dtype")),
                                   .trace = trace_filter_from(app, arguments),
                                   .seen_since = since_from(arguments, app.env(), "--seen-since")},
                        .columns = listed_words(arguments.values("--columns")),
                        .defang = arguments.has("--defang"),
                        .remark = [](const std::string& remark) { log::warning(remark); }};
  if (arguments.has("--query"))
    check_query(arguments, request.filter.query.emplace(arguments.value("--query")));
  Export stream = as_usage([&] {
    return Export(app.env(), request, since_from(arguments, app.env()), arguments.value("--format"));
  });
  std::string piece;
  for (bool more = true; more; piece.clear()) {
    more = stream.next(app.graph(), piece);
    print(piece);
  }
  return kComplete;
}

}  // namespace

Command export_command() {
  return {"export",
          "Write stored documents to standard output",
          {{"--format", "FORMAT", "jsonl (the default), csv, graphml, dot, list, stix or misp"},
           {"--query", "QUERY", "Only what this search finds"},
           {"--dataset", "NAME", "Only this dataset"},
           kDtypeOption,
           {"--trace", "ID", "Only what this trace reached"},
           kSinceOption,
           {"--seen-since", "TIME", "Only what was last seen this recently, whatever its own date"},
           {"--columns", "NAMES", "For csv: only these, in this order, with commas between"},
           {"--defang", "", "For list: make the values safe to paste"}},
          export_documents};
}

}  // namespace starflow::cli
