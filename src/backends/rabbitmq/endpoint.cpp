#include "backends/rabbitmq/endpoint.hpp"

#include <fmt/core.h>

#include "backends/rabbitmq/amqp.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::rabbitmq {

std::string Endpoint::loggable() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return printable(fmt::format("{}://{}@{}:{}/{}", tls ? "amqps" : "amqp", user,
                               ipv6 ? "[" + host + "]" : host, port, vhost == "/" ? "" : vhost),
                   kMaxNameBytes);
}

Endpoint endpoint_of(const RabbitOptions& options) {
  std::string parts = options.url;
  amqp_connection_info info;
  amqp_default_connection_info(&info);
  if (amqp_parse_url(parts.data(), &info) != AMQP_STATUS_OK) {
    throw UsageError(
        "the RabbitMQ URL must look like amqp[s]://user:password@host[:port][/vhost], with any of @:/?#[]% "
        "in "
        "a part percent-encoded");
  }
  if (options.heartbeat.count() < 1 || options.heartbeat.count() > UINT16_MAX) {
    throw UsageError("the RabbitMQ heartbeat must be from 1 to 65535 seconds");
  }
  if (info.ssl == 0 && !options.ca_file.empty()) {
    throw UsageError("a CA file is set for RabbitMQ, but its URL does not start with amqps://");
  }
  return {.host = info.host,
          .port = info.port,
          .tls = info.ssl != 0,
          .user = info.user,
          .password = info.password,
          .vhost = *info.vhost == '\0' ? "/" : info.vhost,
          .ca_file = options.ca_file,
          .heartbeat = options.heartbeat};
}

}  // namespace starflow::rabbitmq
