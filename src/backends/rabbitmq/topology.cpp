#include "backends/rabbitmq/topology.hpp"

#include <array>

namespace starflow::rabbitmq {
namespace {

/// False if the broker refuses with the expected code.
template <class Fields>
bool granted(Connection& connection, Method method, Fields fields, int expected,
             const FrameReader::Handler& on_answer = {}) {
  try {
    connection.call(connection.spare_channel(), method, fields, on_answer);
    return true;
  } catch (const Refused& refusal) {
    if (refusal.code != expected) throw;
    return false;
  }
}

// From 4.0 a quorum queue drops a message after 20 deliveries, and only from 4.0 does -1 mean no limit.
// No client can ask for the broker's default type, but a classic queue gives itself away by refusing a limit.
void make_queue(Connection& connection, std::string_view name, bool quorum) {
  std::array arguments{number_entry("x-delivery-limit", INT32_MAX), text_entry("x-queue-type", "quorum")};
  amqp_queue_declare_t declare{.queue = bytes_of(name),
                               .durable = 1,
                               .arguments = table_of(std::span(arguments).first(quorum ? 2 : 1))};
  if (!quorum) {
    if (granted(connection, AMQP_QUEUE_DECLARE_METHOD, declare, AMQP_PRECONDITION_FAILED)) return;
    declare.arguments = {};
  }
  connection.call(connection.spare_channel(), AMQP_QUEUE_DECLARE_METHOD, declare);
}

}  // namespace

void ensure_exchange(Connection& connection, std::string_view name) {
  amqp_exchange_declare_t declare{
      .exchange = bytes_of(name), .type = bytes_of("topic"), .passive = 1, .durable = 1};
  if (granted(connection, AMQP_EXCHANGE_DECLARE_METHOD, declare, AMQP_NOT_FOUND)) return;
  declare.passive = 0;
  // Someone else may just have made it, in another way.
  granted(connection, AMQP_EXCHANGE_DECLARE_METHOD, declare, AMQP_PRECONDITION_FAILED);
}

void ensure_queue(Connection& connection, std::string_view name, const Bindings& bindings, bool quorum) {
  if (!queue_length(connection, name)) {
    try {
      make_queue(connection, name, quorum);
    } catch (const Refused&) {
      if (!queue_length(connection, name)) throw;
    }
  }
  std::string_view ensured;
  for (const auto& [exchange, pattern] : bindings) {
    if (std::exchange(ensured, exchange) != exchange) ensure_exchange(connection, exchange);
    connection.call(
        connection.spare_channel(), AMQP_QUEUE_BIND_METHOD,
        amqp_queue_bind_t{
            .queue = bytes_of(name), .exchange = bytes_of(exchange), .routing_key = bytes_of(pattern)});
  }
}

std::optional<std::size_t> queue_length(Connection& connection, std::string_view name) {
  std::optional<std::size_t> length;
  granted(connection, AMQP_QUEUE_DECLARE_METHOD, amqp_queue_declare_t{.queue = bytes_of(name), .passive = 1},
          AMQP_NOT_FOUND,
          [&](const Incoming& answer) { length = answer.fields<amqp_queue_declare_ok_t>().message_count; });
  return length;
}

std::size_t consumer_count(Connection& connection, std::string_view name) {
  std::size_t count = 0;
  granted(connection, AMQP_QUEUE_DECLARE_METHOD, amqp_queue_declare_t{.queue = bytes_of(name), .passive = 1},
          AMQP_NOT_FOUND,
          [&](const Incoming& answer) { count = answer.fields<amqp_queue_declare_ok_t>().consumer_count; });
  return count;
}

}  // namespace starflow::rabbitmq
