#include "backends/couchdb/session.hpp"

#include "model/json.hpp"

namespace starflow::couchdb {

Reply Session::send(const Request& request) {
  if (request.with_password || endpoint().user.empty()) return http_.send(request, "");
  if (is_fresh()) {
    if (auto reply = send_with_cookie(request); reply.status != 401) return reply;
  }
  if (auto login = log_in(request.timeout); !login.ok()) return login;
  return send_with_cookie(request);
}

Reply Session::log_in(Millis timeout) {
  const Document credentials{{"name", endpoint().user}, {"password", endpoint().password}};
  return keep_cookie(http_.send(
      {.method = "POST", .path = "_session", .body = to_json(credentials), .timeout = timeout}, ""));
}

// A public database never answers 401, so an expired session would go on there as a guest.
bool Session::is_fresh() {
  constexpr auto kHalfOfUsualLife = std::chrono::minutes(5);
  const std::lock_guard lock(mutex_);
  return std::chrono::steady_clock::now() - renewed_ < kHalfOfUsualLife;
}

Reply Session::send_with_cookie(const Request& request) {
  std::unique_lock lock(mutex_);
  const auto cookie = cookie_;
  lock.unlock();
  return keep_cookie(http_.send(request, cookie));
}

// CouchDB also renews the cookie of a session that is in use.
Reply Session::keep_cookie(Reply reply) {
  if (reply.ok() && !reply.cookie.empty()) {
    const std::lock_guard lock(mutex_);
    cookie_ = reply.cookie;
    renewed_ = std::chrono::steady_clock::now();
  }
  return reply;
}

}  // namespace starflow::couchdb
