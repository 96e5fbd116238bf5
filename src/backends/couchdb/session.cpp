#include "backends/couchdb/session.hpp"

#include <fmt/core.h>

#include <array>

#include "model/json.hpp"

namespace starflow::couchdb {
namespace {

// From 3.4, CouchDB locks a user out at the fifth failure in five minutes. These pauses allow four.
constexpr std::array kPausesInSeconds = {5, 20, 60, 220, 80};

// As opposed to a user who lacks a right.
bool refuses_password(const Reply& reply) {
  const std::string error = reply.denied() ? reply.error() : "";
  return error.find("password is incorrect") != std::string::npos ||
         error.find("locked") != std::string::npos;
}

}  // namespace

Reply Session::send(const Request& request) {
  if (endpoint().user.empty()) return http_.send(request, "");
  if (request.with_password) return try_password(request.timeout, [&] { return http_.send(request, ""); });
  if (is_fresh()) {
    if (auto reply = send_with_cookie(request); reply.status != 401) return reply;
  }
  auto login = try_password(request.timeout, [&] { return log_in(request.timeout); });
  return login.ok() ? send_with_cookie(request) : login;
}

Reply Session::try_password(Millis timeout, const std::function<Reply()>& send) {
  using Clock = std::chrono::steady_clock;
  std::unique_lock lock(mutex_);
  if (!password_free_.wait_for(lock, std::chrono::milliseconds(timeout),
                               [this] { return !password_in_use_; }))
    throw NoReply(fmt::format("no reply from CouchDB at {} to a login", endpoint().shown),
                  NoReply::Cause::network);
  if (Clock::now() < next_try_) throw PasswordRefused(refusal_);
  password_in_use_ = true;
  lock.unlock();
  Reply reply;
  std::exception_ptr failure;
  try {
    reply = send();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  password_in_use_ = false;
  password_free_.notify_all();
  if (failure) std::rethrow_exception(failure);
  if (reply.ok()) refusals_ = 0;
  if (!refuses_password(reply)) return reply;
  const int pause = kPausesInSeconds.at(std::min(refusals_++, kPausesInSeconds.size() - 1));
  next_try_ = Clock::now() + std::chrono::seconds(pause);
  refusal_ = fmt::format(
      "CouchDB at {} refuses the password ({}). Set it back there, or restart Starflow with the new one",
      endpoint().shown, reply.describe());
  throw PasswordRefused(refusal_);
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
