#include "http/routes.hpp"
#include "model/json.hpp"
#include "service/changes.hpp"

namespace starflow::http {
namespace {

HttpResponse get_index(const Services& /*services*/, Call& /*call*/) {
  return json_response({{"status", "ok"},
                        {"name", "starflow"},
                        {"version", STARFLOW_VERSION},
                        {"openapi", "/openapi.json"},
                        {"doc_spec_version", "0.9.0"},
                        {"default-dataset", "default"}});
}

HttpResponse get_health(const Services& /*services*/, Call& /*call*/) {
  return json_response({{"status", "ok"}, {"msg", "OK"}});
}

HttpResponse get_ready(const Services& services, Call& /*call*/) {
  HttpResponse response = json_response({{"status", "ok"}});
  try {
    require_ready(services.env);
  } catch (const Unavailable&) {
    response = error_response();
  }
  Document body = parse_object(response.body);
  json::array& stalls = body["stalls"].emplace_array();
  for (const auto& [what, cause, why, lasted] : services.stalls.current())
    stalls.emplace_back(Document{{"what", what}, {"cause", cause}, {"why", why}, {"seconds", lasted / 1000}});
  response.body = to_json(body);
  return response;
}

HttpResponse post_compact(const Services& services, Call& /*call*/) {
  return json_response(compact(services.env, services.index.graph().index));
}

HttpResponse get_metrics(const Services& services, Call& /*call*/) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = services.metrics.scrape(services.env, services.stalls.current())};
}

HttpResponse get_openapi(const Services& /*services*/, Call& /*call*/) {
  return json_response(openapi_document());
}

}  // namespace

void add_status_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/", "The server's name and version", {}, "", "Ok", get_index});
  routes.push_back(
      {"GET", "/health", "Whether the process answers", {}, "", "Ok", get_health, nullptr, true});
  routes.push_back({"GET",
                    "/ready",
                    "Whether store and bus can take work; 503 if not. Also what is stalled",
                    {},
                    "",
                    "Ready",
                    get_ready,
                    nullptr,
                    true});
  routes.push_back(for_admins(
      {"POST", "/compact", "Give back the space of what was deleted", {}, "", "Compaction", post_compact}));
  routes.push_back({"GET", "/metrics", "Metrics for Prometheus", {}, "", "text/plain", get_metrics});
  routes.push_back({"GET", "/openapi.json", "This description", {}, "", "Object", get_openapi});
}

}  // namespace starflow::http
