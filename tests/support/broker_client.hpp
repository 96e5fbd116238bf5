// Another client of the test broker, on rabbitmq-c's own connection code, for what the Bus cannot do.
#pragma once

#if __has_include(<rabbitmq-c/tcp_socket.h>)
#include <rabbitmq-c/tcp_socket.h>
#else
#include <amqp_tcp_socket.h>
#endif

#include <cstdlib>

#include "backends/rabbitmq/amqp.hpp"
#include "backends/rabbitmq/endpoint.hpp"

namespace starflow::rabbitmq {

inline constexpr std::string_view kNoTestBroker = "STARFLOW_TEST_AMQP_URL is not set; see scripts/services";

inline std::string test_broker_url() {
  const char* url = std::getenv("STARFLOW_TEST_AMQP_URL");
  return url == nullptr ? "" : url;
}

/// Throws if the broker refuses a call.
class BrokerClient {
 public:
  BrokerClient() {
    const Endpoint at = endpoint_of({.url = test_broker_url()});
    if (amqp_socket_open(amqp_tcp_socket_new(state()), at.host.c_str(), at.port) != AMQP_STATUS_OK) {
      throw std::runtime_error("cannot reach the test broker");
    }
    check(amqp_login(state(), at.vhost.c_str(), 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN,
                     at.user.c_str(), at.password.c_str()));
    amqp_channel_open(state(), 1);
    check(amqp_get_rpc_reply(state()));
  }

  /// Refused if the queue exists with other arguments.
  void declare_queue(std::string_view name, std::vector<amqp_table_entry_t> arguments) {
    amqp_queue_declare(state(), 1, bytes_of(name), 0, 1, 0, 0, table_of(arguments));
    check(amqp_get_rpc_reply(state()));
  }

  void delete_queue(std::string_view name) {
    amqp_queue_delete(state(), 1, bytes_of(name), 0, 0);
    check(amqp_get_rpc_reply(state()));
  }

  void delete_exchange(std::string_view name) {
    amqp_exchange_delete(state(), 1, bytes_of(name), 0);
    check(amqp_get_rpc_reply(state()));
  }

  /// Takes the next message, if there is one, and puts it back.
  bool bounce(std::string_view queue) {
    const amqp_rpc_reply_t reply = amqp_basic_get(state(), 1, bytes_of(queue), 0);
    check(reply);
    if (reply.reply.id != AMQP_BASIC_GET_OK_METHOD) return false;
    const auto tag = static_cast<const amqp_basic_get_ok_t*>(reply.reply.decoded)->delivery_tag;
    amqp_message_t message;
    check(amqp_read_message(state(), 1, &message, 0));
    amqp_destroy_message(&message);
    return amqp_basic_reject(state(), 1, tag, 1) == AMQP_STATUS_OK;
  }

 private:
  static void check(const amqp_rpc_reply_t& reply) {
    if (reply.reply_type != AMQP_RESPONSE_NORMAL) throw std::runtime_error("the test broker refused a call");
  }
  static void close(amqp_connection_state_t state) {
    if (amqp_get_sockfd(state) >= 0) amqp_connection_close(state, AMQP_REPLY_SUCCESS);
    amqp_destroy_connection(state);
  }
  amqp_connection_state_t state() const { return state_.get(); }

  std::unique_ptr<amqp_connection_state_t_, decltype(&close)> state_{amqp_new_connection(), close};
};

}  // namespace starflow::rabbitmq
