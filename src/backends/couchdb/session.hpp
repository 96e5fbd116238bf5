#pragma once

#include <chrono>
#include <condition_variable>

#include "backends/couchdb/http.hpp"

namespace starflow::couchdb {

/// CouchDB has refused the password, and it is too soon to try it again.
struct PasswordRefused : Unavailable {
  using Unavailable::Unavailable;
};

/// Sends requests as the URL's user. It logs in for a cookie, since CouchDB hashes a password each time that
/// it sees one. Thread safe.
class Session {
 public:
  Session(Endpoint endpoint, std::string ca_file) : http_(std::move(endpoint), std::move(ca_file)) {}

  const Endpoint& endpoint() const { return http_.endpoint(); }
  /// The reply to the request, or to a login that failed. Throws NoReply or PasswordRefused.
  Reply send(const Request& request);
  Reply log_in(Millis timeout);

 private:
  bool is_fresh();
  Reply try_password(Millis timeout, const std::function<Reply()>& send);
  Reply send_with_cookie(const Request& request);
  Reply keep_cookie(Reply reply);

  Http http_;
  std::mutex mutex_;
  std::string cookie_;
  std::chrono::steady_clock::time_point renewed_;

  /// One thread at a time tries the password, so that they do not each use up a try.
  std::condition_variable password_free_;
  bool password_in_use_ = false;
  std::size_t refusals_ = 0;
  std::string refusal_;
  std::chrono::steady_clock::time_point next_try_;
};

}  // namespace starflow::couchdb
