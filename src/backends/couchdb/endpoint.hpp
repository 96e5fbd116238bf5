#pragma once

#include <string>
#include <string_view>

namespace starflow::couchdb {

struct Endpoint {
  /// With no user or password, and a final "/".
  std::string base;
  /// As given, less the password.
  std::string shown;
  std::string user;
  std::string password;
  bool is_loopback = false;
};

/// Throws UsageError, which never quotes the URL.
Endpoint parse_endpoint(const std::string& url);

std::string percent_encoded(std::string_view text);

}  // namespace starflow::couchdb
