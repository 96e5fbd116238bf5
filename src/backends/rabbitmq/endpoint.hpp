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

  /// As a URL without the password.
  std::string loggable() const;
};

/// Throws UsageError.
Endpoint endpoint_of(const RabbitOptions& options);

}  // namespace starflow::rabbitmq
