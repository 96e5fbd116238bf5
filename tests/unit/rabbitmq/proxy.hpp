// A loopback proxy to the test broker, which can fail, or speak TLS.
#pragma once

#include <openssl/types.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "backends/rabbitmq/endpoint.hpp"

namespace starflow::rabbitmq {

using TlsContext = std::shared_ptr<SSL_CTX>;

/// A server with a new self-signed certificate, which is written to `pem_file`. The name is such as
/// "DNS:localhost" or "IP:127.0.0.1".
TlsContext tls_server_for(const std::string& name, const std::filesystem::path& pem_file);

class Proxy {
 public:
  enum class State {
    open,
    /// Connections are closed, new ones too.
    cut,
    /// Connections stay open, and nothing moves.
    frozen,
  };

  explicit Proxy(Endpoint broker, TlsContext tls = nullptr);
  ~Proxy();

  void set(State state) { state_ = state; }
  /// With the broker's credentials.
  std::string url(std::string_view host = "127.0.0.1") const;

 private:
  void accept_clients();
  void relay(int client);

  Endpoint broker_;
  TlsContext tls_;
  int listener_;
  int port_ = 0;
  std::atomic<State> state_ = State::open;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

/// A socket on a free loopback port, bound but not listening.
int bound_socket(int& port);

std::string url_of(const Endpoint& endpoint);

}  // namespace starflow::rabbitmq
