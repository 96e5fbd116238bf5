#include "backends/rabbitmq/socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <system_error>

#include "model/text.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::chrono::seconds kConnectTime{10};

bool becomes_ready(Waiter& waiter, int fd, int events, Instant deadline) {
  while (steady_now() < deadline) {
    if (waiter.wait(fd, events, deadline) != 0) return true;
  }
  return false;
}

/// Zero, or an errno value.
int connect_to(const addrinfo& address, int fd, Waiter& waiter) {
  if (connect(fd, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  if (!becomes_ready(waiter, fd, POLLOUT, steady_now() + kConnectTime)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

std::string stream_failure() {
  const int error = errno;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (reason != nullptr) return reason;
  return error == 0 ? "the other side closed it" : std::generic_category().message(error);
}

}  // namespace

Socket::Socket(const Endpoint& endpoint, Waiter& waiter) : stream_(nullptr, BIO_free_all) {
  // OpenSSL keeps errors for each thread, and an old one would be taken for this stream's.
  ERR_clear_error();
  connect_tcp(endpoint, waiter);
  if (endpoint.tls) start_tls(endpoint, waiter);
}

void Socket::connect_tcp(const Endpoint& endpoint, Waiter& waiter) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code =
          getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found)) {
    throw Lost(fmt::format("cannot find the host ({}); check its name", gai_strerror(code)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    fd_ = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd_ < 0) {
      error = errno;
      continue;
    }
    stream_.reset(BIO_new_socket(fd_, BIO_CLOSE));
    const int on = 1;
    setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    error = connect_to(*address, fd_, waiter);
    if (error == 0) return;
  }
  throw Lost(fmt::format("cannot connect ({}); check the host and port, and that the broker is running",
                         std::generic_category().message(error)));
}

void Socket::start_tls(const Endpoint& endpoint, Waiter& waiter) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) throw Lost("cannot set up TLS: " + stream_failure());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  if (endpoint.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (SSL_CTX_load_verify_file(context.get(), endpoint.ca_file.c_str()) != 1) {
    throw Lost(fmt::format("cannot read the CA file {} ({})", printable(endpoint.ca_file), stream_failure()));
  }
  BIO* filter = BIO_new_ssl(context.get(), 1);
  if (filter == nullptr) throw Lost("cannot set up TLS: " + stream_failure());
  stream_.reset(BIO_push(filter, stream_.release()));

  SSL* tls = nullptr;
  BIO_get_ssl(filter, &tls);
  const char* host = endpoint.host.c_str();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) == 1;
  if (!is_address && (SSL_set1_host(tls, host) != 1 || SSL_set_tlsext_host_name(tls, host) != 1)) {
    throw Lost("TLS cannot use this host name");
  }
  const Instant deadline = steady_now() + kConnectTime;
  for (errno = 0; BIO_do_handshake(filter) != 1; errno = 0) {
    if (const long verdict = SSL_get_verify_result(tls); verdict != X509_V_OK) {
      throw Lost(fmt::format("its certificate is not trusted ({}); check the CA file and the host name",
                             X509_verify_cert_error_string(verdict)));
    }
    const bool goes_on = BIO_should_retry(filter) != 0;
    if (!goes_on || !becomes_ready(waiter, fd_, BIO_should_read(filter) != 0 ? POLLIN : POLLOUT, deadline)) {
      throw Lost(fmt::format("the TLS handshake failed ({}); check that the port is for amqps",
                             goes_on ? "no answer" : stream_failure()));
    }
  }
}

std::size_t Socket::read(std::span<char> buffer) {
  errno = 0;
  return moved(BIO_read(stream_.get(), buffer.data(), static_cast<int>(buffer.size())));
}

std::size_t Socket::write(std::string_view bytes) {
  errno = 0;
  return moved(
      BIO_write(stream_.get(), bytes.data(), static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX))));
}

std::size_t Socket::moved(int result) {
  if (result > 0) return static_cast<std::size_t>(result);
  if (BIO_should_retry(stream_.get()) != 0) return 0;
  throw Lost(fmt::format("the connection ended ({})", stream_failure()));
}

}  // namespace starflow::rabbitmq
