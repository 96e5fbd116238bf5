// The shared bus, on RabbitMQ.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ports/bus.hpp"

namespace starflow {

struct RabbitOptions {
  /// amqp[s]://user:password@host[:port][/vhost][?heartbeat=30&cacertfile=ca.pem]
  std::string url;
  /// Whether new queues are quorum queues.
  bool quorum = false;
  /// The authorities that amqps:// trusts, as a PEM file. Empty for the system's.
  std::string ca_file;
  /// A broker that is silent for a little longer than this is in doubt, and after twice this is given up.
  std::chrono::seconds heartbeat{10};
  /// From a queue of large messages, only this much of a body is kept.
  std::size_t longest_body = SIZE_MAX;
};

/// Connects at once, or throws UsageError. After that it reconnects by itself.
///
/// Besides Unavailable, `publish` throws TooLarge for a message that the broker will never take, after
/// sending the others. A name that AMQP cannot carry is Invalid.
std::unique_ptr<Bus> open_rabbitmq(const RabbitOptions& options);

/// The URL without its password, for the log.
std::string loggable_amqp_url(const std::string& url);

}  // namespace starflow
