#include "http/api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "http/access.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::http {
namespace {

// Whether the path fits, and what stands for its placeholder.
bool fits(std::string_view pattern, const std::vector<std::string>& segments, std::string_view& name) {
  pattern.remove_prefix(1);
  for (const auto& segment : segments) {
    const std::string_view word = pattern.substr(0, pattern.find('/'));
    if (word.starts_with('{')) name = segment;
    if (word.empty() || (!word.starts_with('{') && word != segment)) return false;
    pattern.remove_prefix(std::min(word.size() + 1, pattern.size()));
  }
  return pattern.empty();
}

struct Match {
  Match(const Target& target, std::string_view method) {
    for (const auto& candidate : routes()) {
      std::string_view found;
      if (!fits(candidate.path, target.segments, found)) continue;
      if (candidate.method == (method == "HEAD" ? "GET" : method)) {
        route = &candidate;
        name = found;
        return;
      }
      other_methods.push_back(candidate.method);
      if (candidate.method == "GET") other_methods.emplace_back("HEAD");
    }
  }

  HttpResponse refusal(const HttpRequest& request) const {
    if (other_methods.empty()) {
      return http_error(
          404, "not_found",
          fmt::format("there is no route {}; /openapi.json lists them, and a / in an id is written %2F",
                      printable(request.target)));
    }
    HttpResponse response = http_error(405, "method_not_allowed", "this route takes " + join(other_methods));
    response.headers.emplace_back("Allow", join(other_methods));
    return response;
  }

  const Route* route = nullptr;
  std::string name;
  std::vector<std::string_view> other_methods;
};

void check_parameters(const Route& route, const Target& target) {
  for (const auto& [key, value] : target.query) {
    if (route.open || route.is_starintels ||
        std::ranges::find(route.parameters, key) != route.parameters.end())
      continue;
    throw BadRequest(fmt::format("the parameter \"{}\" is unknown; this route takes {}", printable(key),
                                 route.parameters.empty() ? "none" : join(route.parameters)));
  }
}

std::optional<HttpResponse> admit(const HttpRequest& request, const Access& access) {
  if (auto answer = access.preflight(request)) return answer;
  try {
    const Target target(request.target);
    const Match match(target, request.method);
    const bool is_starintels = match.route != nullptr && match.route->is_starintels;
    std::optional least_role = match.route == nullptr ? KeyRole::read : match.route->least_role();
    if (match.route != nullptr && match.route->open) least_role.reset();
    if (auto refusal =
            access.check(request, least_role, is_starintels ? "invalid_credential" : "unauthorized"))
      return refusal;
    if (match.route == nullptr) return match.refusal(request);
    check_parameters(*match.route, target);
    return std::nullopt;
  } catch (const BadRequest&) {
    return error_response();
  }
}

void handle(const Services& services, const Access& access, HttpRequest request, const Respond& respond) {
  // Its key may have been revoked while its body came.
  const auto bearer = access.bearer_of(request);
  try {
    Target target(request.target);
    Match match(target, request.method);
    if (!bearer && !match.route->open)
      return respond(http_error(401, "unauthorized", "the key has been revoked"));
    Call call{std::move(request), std::move(match.name), std::move(target.query),
              bearer.value_or(Bearer{.role = KeyRole::read})};
    if (match.route->answer_later) return match.route->answer_later(services, call, respond);
    respond(match.route->answer_now(services, call));
  } catch (const std::exception&) {
    respond(error_response());
  }
}

// What every answer to one request gets, whoever makes it.
class Finish {
 public:
  Finish(std::shared_ptr<const Access> access, const HttpRequest& request)
      : access_(std::move(access)),
        origin_(access_->listed_origin(request)),
        correlation_id_(printable(request.header("x-correlation-id"))) {}

  HttpResponse operator()(HttpResponse response) const {
    access_->share(response, origin_);
    if (response.status < 400) return response;
    Document error = parse_object(response.body);
    error["correlation_id"] = correlation_id_.empty() ? new_ulid(0).substr(10) : correlation_id_;
    response.body = to_json(error);
    return response;
  }

 private:
  std::shared_ptr<const Access> access_;
  std::string origin_;
  std::string correlation_id_;
};

Lane lane_of(const HttpRequest& request) {
  const bool posts_one = request.method == "POST" &&
                         (request.target.starts_with("/new/") || request.target == "/api/v1/documents");
  if (request.target == "/health" || posts_one) return Lane::immediate;
  if (request.target == "/documents/bulk" || request.target == "/api/v1/documents/bulk") return Lane::brief;
  return request.target == "/ready" || request.target == "/metrics" ? Lane::urgent : Lane::ordinary;
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> list;
    add_intake_routes(list);
    add_bulk_route(list);
    add_import_route(list);
    add_query_routes(list);
    add_dead_letter_routes(list);
    add_graph_routes(list);
    add_correction_routes(list);
    add_key_routes(list);
    add_starintel_routes(list);
    add_status_routes(list);
    add_ui_routes(list);
    return list;
  }();
  return all;
}

Route for_admins(Route route) { return route.is_for_admins = true, route; }

HttpHandler make_handler(const Services& services, Access access) {
  const auto shared = std::make_shared<const Access>(std::move(access));
  return {.admit =
              [shared](const HttpRequest& request) {
                auto answer = admit(request, *shared);
                return answer ? Finish(shared, request)(std::move(*answer)) : answer;
              },
          .handle =
              [&services, shared](HttpRequest request, Respond respond) {
                const Respond finished = [finish = Finish(shared, request), respond = std::move(respond)](
                                             HttpResponse response) { respond(finish(std::move(response))); };
                handle(services, *shared, std::move(request), finished);
              },
          .lane = lane_of};
}

HttpOptions listen_options(std::string_view listen) {
  const auto colon = listen.rfind(':');
  HttpOptions options{.host = std::string(listen.substr(0, colon))};
  const std::string_view port = colon == std::string_view::npos ? "" : listen.substr(colon + 1);
  const auto parsed = std::from_chars(port.begin(), port.end(), options.port);
  if (options.host.empty() || parsed.ec != std::errc() || parsed.ptr != port.end()) {
    throw UsageError(
        fmt::format("--listen takes HOST:PORT, such as 127.0.0.1:5000, not \"{}\"", printable(listen)));
  }
  return options;
}

void require_loopback(std::string_view host) {
  if (!is_loopback(host)) {
    throw UsageError(
        fmt::format("to listen on {}, set STARFLOW_API_KEY or use `starflow keys add`; without a key the "
                    "server listens on loopback only",
                    printable(host)));
  }
}

}  // namespace starflow::http
