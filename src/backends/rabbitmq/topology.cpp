#include "backends/rabbitmq/topology.hpp"

#include <array>

namespace starflow::rabbitmq {
namespace {

/// False if the broker refuses with the expected code.
template <class Fields>
bool granted(Connection& connection, Method method, Fields fields, int expected) {
  try {
    connection.call(connection.spare_channel(), method, fields);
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
  if (!queue_state(connection, name)) {
    try {
      make_queue(connection, name, quorum);
    } catch (const Refused&) {
      if (!queue_state(connection, name)) throw;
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

std::optional<QueueState> queue_state(Connection& connection, std::string_view name) {
  std::optional<QueueState> state;
  try {
    connection.inspect(name, [&](const Incoming& answer) {
      const auto& fields = answer.fields<amqp_queue_declare_ok_t>();
      state = {fields.message_count, fields.consumer_count};
    });
  } catch (const Refused& refusal) {
    if (refusal.code != AMQP_NOT_FOUND) throw;
  }
  return state;
}

}  // namespace starflow::rabbitmq
