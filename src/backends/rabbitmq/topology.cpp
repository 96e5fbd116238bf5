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
    // From 4.0 a quorum queue drops a message after 20 deliveries. Only from 4.0 does -1 mean no limit.
    std::array quorum_arguments{
        text_entry("x-queue-type", "quorum"),
        amqp_table_entry_t{bytes_of("x-delivery-limit"), {AMQP_FIELD_KIND_I32, {.i32 = INT32_MAX}}}};
    amqp_queue_declare_t declare{.queue = bytes_of(name), .durable = 1};
    if (quorum) declare.arguments = table_of(quorum_arguments);
    try {
      connection.call(connection.spare_channel(), AMQP_QUEUE_DECLARE_METHOD, declare);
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

bool claim_queue(Connection& connection, std::string_view name) {
  return granted(connection, AMQP_QUEUE_DECLARE_METHOD,
                 amqp_queue_declare_t{.queue = bytes_of(name), .exclusive = 1}, AMQP_RESOURCE_LOCKED);
}

bool is_claimed(Connection& connection, std::string_view name) {
  try {
    return queue_length(connection, name).has_value();
  } catch (const Refused& refusal) {
    if (refusal.code != AMQP_RESOURCE_LOCKED) throw;
    return true;
  }
}

}  // namespace starflow::rabbitmq
