// Listening sockets. They are made here, not by Asio, to be close-on-exec from the first moment.
#pragma once

#include "http/transport/wire.hpp"

namespace starflow::transport {

struct Listeners {
  std::vector<std::unique_ptr<Socket>> sockets;
  std::uint16_t port = 0;
};

/// On each address of the host that this machine has. Throws UsageError.
Listeners listen_on(EventLoop& loop, const std::string& host, std::uint16_t port);

/// The descriptor of a new connection, or -1 with errno set.
int accept_from(Socket& listener);

}  // namespace starflow::transport
