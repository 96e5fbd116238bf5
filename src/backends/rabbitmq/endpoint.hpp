// Where the broker is, and how to log in.
#pragma once

#include "backends/rabbitmq/rabbitmq.hpp"

namespace starflow::rabbitmq {

struct Endpoint {
  std::string host;
  int port = 0;
  bool tls = false;
  std::string user;
  std::string password;
  std::string vhost;
  std::string ca_file;
  std::chrono::seconds heartbeat{};
  /// A longer body is cut.
  std::size_t longest_body = SIZE_MAX;
  /// The names in the URL's query that have no effect.
  std::vector<std::string> ignored;

  /// As a URL without the password.
  std::string loggable() const;
};

/// Throws UsageError.
Endpoint endpoint_of(const RabbitOptions& options);

}  // namespace starflow::rabbitmq
