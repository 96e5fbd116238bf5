#include "http/access.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "items/item.hpp"
#include "model/hash.hpp"

namespace starflow::http {
namespace {

bool same_letters(std::string_view left, std::string_view right) {
  return left.size() == right.size() && strncasecmp(left.data(), right.data(), left.size()) == 0;
}

std::string_view without_port(std::string_view authority) {
  const auto colon = authority.rfind(':');
  const bool has_port = colon != std::string_view::npos &&
                        authority.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
  return has_port ? authority.substr(0, colon) : authority;
}

}  // namespace

bool is_loopback(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string terminated(host);
  if (in_addr address{}; inet_pton(AF_INET, terminated.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> 24U == 127;
  if (in6_addr address{}; inet_pton(AF_INET6, terminated.c_str(), &address) == 1)
    return IN6_IS_ADDR_LOOPBACK(&address);
  return same_letters(host, "localhost");
}

std::optional<Bearer> Access::bearer_of(const HttpRequest& request) const {
  if (api_key.empty() && !keys.is_in_use()) return Bearer();
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view credentials = request.header("authorization");
  if (!same_letters(credentials.substr(0, kScheme.size()), kScheme)) return std::nullopt;
  const std::string_view key = credentials.substr(kScheme.size());
  return !api_key.empty() && same_secret(key, api_key) ? Bearer{std::string(Item::kOperatorsKey)}
                                                       : keys.find(key);
}

std::optional<HttpResponse> Access::check(const HttpRequest& request, std::optional<KeyRole> least_role,
                                          std::string_view code_for_bad_key) const {
  if (!api_key.empty() || keys.is_in_use()) {
    if (!least_role) return std::nullopt;
    if (const auto bearer = bearer_of(request)) {
      if (bearer->role >= *least_role) return std::nullopt;
      return http_error(403, "forbidden",
                        fmt::format("this needs the role {}, and the key {} has the role {}",
                                    kKeyRoleNames.at(static_cast<std::size_t>(*least_role)), bearer->name,
                                    kKeyRoleNames.at(static_cast<std::size_t>(bearer->role))));
    }
    HttpResponse refusal =
        http_error(401, code_for_bad_key, "send the API key as \"Authorization: Bearer KEY\"");
    refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
    return refusal;
  }
  // A page elsewhere can point its own name at this machine, or post to it from the user's browser.
  const std::string_view host = request.header("host");
  if (!host.empty() && !is_loopback(without_port(host))) {
    return http_error(403, "forbidden",
                      "the Host header must name this machine's loopback, unless STARFLOW_API_KEY is set");
  }
  const std::string_view origin = request.header("origin");
  if (!origin.empty() && listed_origin(request).empty() &&
      !same_letters(origin, "http://" + std::string(host))) {
    return http_error(403, "forbidden",
                      "a request from another Origin is refused, unless it is among allowed_origins or "
                      "STARFLOW_API_KEY is set");
  }
  return std::nullopt;
}

std::optional<HttpResponse> Access::preflight(const HttpRequest& request) const {
  if (request.method != "OPTIONS" || (request.header("origin").empty() && origins.empty()))
    return std::nullopt;
  if (request.header("origin").empty() || !listed_origin(request).empty()) return HttpResponse{.status = 204};
  return http_error(403, "forbidden", "this Origin is not among allowed_origins");
}

std::string Access::listed_origin(const HttpRequest& request) const {
  const auto found = std::ranges::find(origins, request.header("origin"));
  return found == origins.end() ? "" : *found;
}

void Access::share(HttpResponse& response, const std::string& origin) const {
  if (!origins.empty()) response.headers.emplace_back("Vary", "Origin");
  if (origin.empty()) return;
  response.headers.insert(
      response.headers.end(),
      {{"Access-Control-Allow-Origin", origin},
       {"Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE, OPTIONS"},
       {"Access-Control-Allow-Headers",
        "Content-Type, Authorization, X-Correlation-ID, X-Request-Timeout-Ms, "
        "X-Star-Bootstrap-Secret, Idempotency-Key, Content-Encoding"},
       {"Access-Control-Expose-Headers",
        "Starflow-Outcome, Starflow-Trace, Starflow-Dead-Letter, Starflow-Retraction, Retry-After"},
       {"Access-Control-Max-Age", "600"}});
}

}  // namespace starflow::http
