#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "graph/traces.hpp"
#include "model/error.hpp"
#include "service/export.hpp"

namespace starflow::cli {
namespace {

Export start_export(const Arguments& arguments, const Env& env) {
  const DocumentFilter filter{arguments.value("--dataset"), arguments.value("--dtype"),
                              trace_meant_by(env, arguments.value("--trace"))};
  try {
    return {env, filter, since_from(arguments, env), arguments.value("--format")};
  } catch (const Invalid& error) {
    throw UsageError(error.what());
  }
}

int export_documents(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  Export stream = start_export(arguments, app.env());
  std::string piece;
  for (bool more = true; more; piece.clear()) {
    more = stream.next(piece);
    print(piece);
  }
  return kComplete;
}

}  // namespace

Command export_command() {
  return {"export",
          "Write stored documents to standard output",
          {{"--format", "FORMAT", "jsonl (the default), csv, graphml or dot"},
           {"--dataset", "NAME", "Only this dataset"},
           {"--dtype", "TYPE", "Only this type"},
           {"--trace", "ID", "Only what this trace reached"},
           kSinceOption},
          export_documents};
}

}  // namespace starflow::cli
