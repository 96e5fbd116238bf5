#pragma once

#include <chrono>

#include "backends/couchdb/http.hpp"

namespace starflow::couchdb {

/// Sends requests as the URL's user. It logs in for a cookie, since CouchDB hashes a password each time that
/// it sees one. Thread safe.
class Session {
 public:
  Session(Endpoint endpoint, std::string ca_file) : http_(std::move(endpoint), std::move(ca_file)) {}

  const Endpoint& endpoint() const { return http_.endpoint(); }
  /// The reply to the request, or to a login that failed. Throws NoReply.
  Reply send(const Request& request);
  Reply log_in(Millis timeout);

 private:
  bool is_fresh();
  Reply send_with_cookie(const Request& request);
  Reply keep_cookie(Reply reply);

  Http http_;
  std::mutex mutex_;
  std::string cookie_;
  std::chrono::steady_clock::time_point renewed_;
};

}  // namespace starflow::couchdb
