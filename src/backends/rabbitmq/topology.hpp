// Declaring exchanges, queues and bindings. Whatever exists is used as it is. Calls throw Refused or Lost.
#pragma once

#include "backends/rabbitmq/connection.hpp"

namespace starflow::rabbitmq {

/// Each an exchange and a pattern.
using Bindings = std::set<std::pair<std::string, std::string>>;

void ensure_exchange(Connection& connection, std::string_view name);
void ensure_queue(Connection& connection, std::string_view name, const Bindings& bindings, bool quorum);

/// How many messages are ready in a queue; nothing if it is missing.
std::optional<std::size_t> queue_length(Connection& connection, std::string_view name);
std::size_t consumer_count(Connection& connection, std::string_view name);

}  // namespace starflow::rabbitmq
