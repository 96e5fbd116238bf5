#include "backends/rabbitmq/endpoint.hpp"

#include <fmt/core.h>

#include <charconv>

#include "backends/rabbitmq/amqp.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::rabbitmq {
namespace {

void apply_query(std::string_view query, Endpoint& endpoint) {
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    if (name == "heartbeat") {
      std::uint16_t seconds = 0;
      const auto [end, error] = std::from_chars(value.begin(), value.end(), seconds);
      if (error != std::errc() || end != value.end())
        throw UsageError("heartbeat in the RabbitMQ URL must be whole seconds, at most 65535");
      // With none, a broker that hangs would never be given up.
      if (seconds == 0) endpoint.ignored.emplace_back("heartbeat=0");
      if (seconds > 0) endpoint.heartbeat = std::chrono::seconds(seconds);
    } else if (name == "cacertfile" && endpoint.tls) {
      endpoint.ca_file = percent_decoded(value).value_or(std::string(value));
    } else if (!name.empty()) {
      endpoint.ignored.push_back(printable(name));
    }
  }
}

}  // namespace

std::string Endpoint::loggable() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return printable(fmt::format("{}://{}@{}:{}/{}", tls ? "amqps" : "amqp", user,
                               ipv6 ? "[" + host + "]" : host, port, vhost == "/" ? "" : vhost),
                   kMaxNameBytes);
}

Endpoint endpoint_of(const RabbitOptions& options) {
  std::string_view query = options.url;
  std::string parts(take_until(query, '?'));
  amqp_connection_info info;
  amqp_default_connection_info(&info);
  if (amqp_parse_url(parts.data(), &info) != AMQP_STATUS_OK || query.find('@') != std::string_view::npos) {
    throw UsageError(
        "the RabbitMQ URL must look like amqp[s]://user:password@host[:port][/vhost][?query], with any of "
        "@:/?#[]% in a part percent-encoded");
  }
  if (options.heartbeat.count() < 1 || options.heartbeat.count() > UINT16_MAX) {
    throw UsageError("the RabbitMQ heartbeat must be from 1 to 65535 seconds");
  }
  if (info.ssl == 0 && !options.ca_file.empty()) {
    throw UsageError("a CA file is set for RabbitMQ, but its URL does not start with amqps://");
  }
  Endpoint endpoint{.host = info.host,
                    .port = info.port,
                    .tls = info.ssl != 0,
                    .user = info.user,
                    .password = info.password,
                    .vhost = *info.vhost == '\0' ? "/" : info.vhost,
                    .ca_file = options.ca_file,
                    .heartbeat = options.heartbeat};
  apply_query(query, endpoint);
  return endpoint;
}

}  // namespace starflow::rabbitmq
