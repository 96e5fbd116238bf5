#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>

struct ssl_ctx_st;

namespace starflow {

/// Writes a new key and its self-signed certificate for 127.0.0.1 to one file, which also serves as the CA
/// file.
void write_test_certificate(const std::filesystem::path& file);

/// Passes TCP connections from a free port of 127.0.0.1 to another, and breaks them on demand.
class LoopbackProxy {
 public:
  /// With a certificate file, clients speak TLS to it.
  explicit LoopbackProxy(int target_port, const std::filesystem::path& certificate = {});
  LoopbackProxy(const LoopbackProxy&) = delete;
  LoopbackProxy& operator=(const LoopbackProxy&) = delete;
  ~LoopbackProxy();

  int port() const { return port_; }
  /// While down, it passes nothing and closes every connection.
  void set_down(bool down) { down_ = down; }
  /// Closes the next connection on which the server sends anything, in place of passing that on.
  void lose_next_reply() { lose_reply_ = true; }
  int connections() const { return connections_; }

 private:
  void accept_all(const std::stop_token& stop);
  void relay(const std::stop_token& stop, int client);

  int target_port_;
  int listener_;
  int port_ = 0;
  std::shared_ptr<ssl_ctx_st> tls_;
  std::atomic<bool> down_ = false;
  std::atomic<bool> lose_reply_ = false;
  std::atomic<int> connections_ = 0;
  std::jthread acceptor_;
};

}  // namespace starflow
