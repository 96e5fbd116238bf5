#include "cli/naming.hpp"

#include <fmt/core.h>

#include "cli/run.hpp"
#include "graph/show.hpp"
#include "graph/trace_names.hpp"
#include "graph/traces.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "search/query.hpp"

namespace starflow::cli {

std::string document_named(const App& app, const Arguments& arguments, const std::string& text) {
  return as_usage([&] {
    return document_meant_by(app.graph(), text, dataset_from(arguments),
                             [](const std::string& remark) { log::info(remark); });
  });
}

std::string trace_named(const App& app, const Arguments& arguments, const std::string& text) {
  std::string id =
      as_usage([&] { return trace_meant_by(app.env(), app.graph(), text, dataset_from(arguments)); });
  require_trace(app.env(), id);
  return id;
}

std::string trace_filter_from(const App& app, const Arguments& arguments) {
  std::string id = as_usage([&] {
    return trace_meant_by(app.env(), app.graph(), arguments.value("--trace"), dataset_from(arguments));
  });
  if (!id.empty() && !is_known_trace(app.env(), id))
    log::warning(fmt::format("no trace is known as \"{}\", so nothing matches; `starflow traces` lists them",
                             printable(id)));
  return id;
}

void check_query(const Arguments& arguments, const std::string& query) {
  try {
    search::parse_query(query);
  } catch (const search::BadQuery& error) {
    throw PointedError(error.what(), arguments.has("--log-json") ? "" : error.pointer + '\n');
  }
}

}  // namespace starflow::cli
