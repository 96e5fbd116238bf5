// Declaring exchanges, queues and bindings. Whatever exists is used as it is. Calls throw Refused or Lost.
#pragma once

#include "backends/rabbitmq/connection.hpp"

namespace starflow::rabbitmq {

/// Each an exchange and a pattern.
using Bindings = std::set<std::pair<std::string, std::string>>;

void ensure_exchange(Connection& connection, std::string_view name);
void ensure_queue(Connection& connection, std::string_view name, const Bindings& bindings, bool quorum);

struct QueueState {
  /// Those that are ready to be delivered.
  std::size_t messages = 0;
  std::size_t consumers = 0;
};
/// Nothing if it is missing. Throws Unreachable too.
std::optional<QueueState> queue_state(Connection& connection, std::string_view name);

}  // namespace starflow::rabbitmq
