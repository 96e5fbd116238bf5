#include <fmt/core.h>

#include "http/routes.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "service/imports.hpp"

namespace starflow::http {
namespace {

constexpr std::size_t kMostPreviewed = 1000;

HttpResponse post_import(const Services& services, Call& call) {
  const ImportRequest request{ImportFile::of_bytes(call.parameter("name"), call.request.body),
                              call.parameter("format"),
                              call.parameter("column"),
                              call.parameter("dataset"),
                              !call.flag("no_actors"),
                              call.flag("passive"),
                              call.bearer.name};
  if (call.request.header("content-type").starts_with("multipart/form-data"))
    return http_error(415, "unsupported", "send the file as the body itself, as with curl --data-binary");
  if (!is_utf8(request.dataset)) throw BadRequest("dataset is not UTF-8");
  try {
    ImportReader::check(request.format, request.column);
  } catch (const Invalid& error) {
    throw BadRequest(error.what());
  }
  if (!call.flag("dry_run")) {
    require_ready(services.env);
    return json_response(import_file(services.env, request, {}));
  }
  json::array indicators;
  std::size_t bytes = 0;
  const auto keep = [&](Document indicator) {
    bytes += footprint(indicator);
    if (indicators.size() < kMostPreviewed && bytes < kPageBytes)
      indicators.emplace_back(std::move(indicator));
  };
  Document report = preview_import(request, {.previewed = keep});
  report["indicators"] = std::move(indicators);
  return json_response(report);
}

}  // namespace

void add_import_route(std::vector<Route>& routes) {
  routes.push_back({"POST",
                    "/import",
                    "Store the indicators in a file, and run the actors on them",
                    {"format", "dataset", "name", "column", "dry_run", "no_actors", "passive"},
                    "application/octet-stream",
                    "Import",
                    post_import});
}

}  // namespace starflow::http
