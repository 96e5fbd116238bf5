// A TCP or TLS stream that never blocks. Its thread must have SIGPIPE blocked.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <span>

#include "backends/rabbitmq/endpoint.hpp"
#include "backends/rabbitmq/waiting.hpp"

namespace starflow::rabbitmq {

/// Failures throw Lost.
class Socket {
 public:
  Socket(const Endpoint& endpoint, Waiter& waiter);

  /// Both return how many bytes moved: zero if the call would have to wait.
  std::size_t read(std::span<char> buffer);
  std::size_t write(std::string_view bytes);

  int fd() const { return fd_; }

 private:
  void connect_tcp(const Endpoint& endpoint, Waiter& waiter);
  void start_tls(const Endpoint& endpoint, Waiter& waiter);
  std::size_t moved(int result);

  /// Owns the descriptor.
  std::unique_ptr<BIO, void (*)(BIO*)> stream_;
  int fd_ = -1;
};

}  // namespace starflow::rabbitmq
