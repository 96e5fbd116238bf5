#include "http/routes.hpp"

namespace starflow::http {
namespace {

HttpResponse get_index(const Services& /*services*/, Call& /*call*/) {
  return json_response(
      {{"status", "ok"}, {"name", "starflow"}, {"version", STARFLOW_VERSION}, {"openapi", "/openapi.json"}});
}

HttpResponse get_health(const Services& /*services*/, Call& /*call*/) {
  return json_response({{"status", "ok"}});
}

HttpResponse get_ready(const Services& services, Call& call) {
  require_ready(services.env);
  return get_health(services, call);
}

HttpResponse get_metrics(const Services& services, Call& /*call*/) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = services.metrics.scrape(services.env)};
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
                    "Whether store and bus can take work; 503 if not",
                    {},
                    "",
                    "Ok",
                    get_ready,
                    nullptr,
                    true});
  routes.push_back({"GET", "/metrics", "Metrics for Prometheus", {}, "", "text/plain", get_metrics});
  routes.push_back({"GET", "/openapi.json", "This description", {}, "", "Object", get_openapi});
}

}  // namespace starflow::http
