#include "cli/naming.hpp"

#include <fmt/core.h>

#include "cli/run.hpp"
#include "graph/retractions.hpp"
#include "graph/trace_names.hpp"
#include "graph/traces.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "search/query.hpp"

namespace starflow::cli {

std::string any_document_named(const App& app, const Arguments& arguments, const std::string& text) {
  return as_usage([&] {
    return any_document_meant_by(app.env(), app.graph(), text, dataset_from(arguments),
                                 [](const std::string& remark) { log::info(remark); });
  });
}

std::string document_named(const App& app, const Arguments& arguments, const std::string& text) {
  std::string id = any_document_named(app, arguments, text);
  require_in_graph(app.env(), id);
  return id;
}

Document request_from(const Arguments& arguments, const std::vector<std::string_view>& texts,
                      const std::vector<std::string_view>& lists,
                      const std::vector<std::string_view>& flags) {
  Document request;
  const auto member_for = [](std::string_view name) {
    return name == "VALUE" ? "values" : replaced(std::string(name.substr(2)), "-", "_");
  };
  if (arguments.has("--query")) check_query(arguments, arguments.value("--query"));
  for (const auto& [name, values] : arguments.given) {
    if (std::ranges::count(texts, name) > 0) request[member_for(name)] = values.back();
    if (std::ranges::count(lists, name) > 0)
      request[member_for(name)] = json::array(values.begin(), values.end());
    if (std::ranges::count(flags, name) > 0) request[member_for(name)] = true;
  }
  return request;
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
