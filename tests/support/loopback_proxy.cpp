#include "support/loopback_proxy.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <vector>

namespace starflow {
namespace {

constexpr int kProxyPollMillis = 20;

template <class Object>
using OpensslOwner = std::unique_ptr<Object, void (*)(Object*)>;

void proxy_needs(bool done, const char* what) {
  if (!done) throw std::runtime_error(std::string("the test proxy cannot ") + what);
}

sockaddr_in loopback_at(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// One side of a relayed connection.
struct ProxyEnd {
  explicit ProxyEnd(int descriptor) : socket(descriptor) {
    const int on = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  ProxyEnd(const ProxyEnd&) = delete;
  ProxyEnd& operator=(const ProxyEnd&) = delete;
  ~ProxyEnd() { ::close(socket); }

  bool pass_to(const ProxyEnd& other) const {
    // Holds a whole TLS record, so that none waits unseen by poll.
    std::array<char, 16384> bytes{};
    const auto size =
        tls ? SSL_read(tls.get(), bytes.data(), bytes.size()) : ::read(socket, bytes.data(), bytes.size());
    if (size <= 0) return false;
    if (other.tls) return SSL_write(other.tls.get(), bytes.data(), static_cast<int>(size)) == size;
    return ::write(other.socket, bytes.data(), size) == size;
  }

  int socket;
  OpensslOwner<SSL> tls{nullptr, SSL_free};
};

}  // namespace

void write_test_certificate(const std::filesystem::path& file) {
  const OpensslOwner<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const OpensslOwner<X509> certificate(X509_new(), X509_free);
  const OpensslOwner<X509_EXTENSION> address(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1"), X509_EXTENSION_free);
  const OpensslOwner<BIO> out(BIO_new_file(file.c_str(), "w"), BIO_free_all);
  proxy_needs(key && certificate && address && out, "make a certificate");
  X509* x509 = certificate.get();
  X509_set_version(x509, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(x509), -3600);
  X509_gmtime_adj(X509_getm_notAfter(x509), 3600);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("proxy.test"), -1, -1, 0);
  X509_set_issuer_name(x509, X509_get_subject_name(x509));
  X509_set_pubkey(x509, key.get());
  X509_add_ext(x509, address.get(), -1);
  proxy_needs(X509_sign(x509, key.get(), EVP_sha256()) > 0 && PEM_write_bio_X509(out.get(), x509) == 1 &&
                  PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
              "write a certificate");
}

LoopbackProxy::LoopbackProxy(int target_port, const std::filesystem::path& certificate)
    : target_port_(target_port), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  auto address = loopback_at(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  proxy_needs(::bind(listener_, generic, size) == 0 && ::listen(listener_, 64) == 0 &&
                  ::getsockname(listener_, generic, &size) == 0,
              "listen");
  port_ = ntohs(address.sin_port);
  if (!certificate.empty()) {
    tls_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    proxy_needs(SSL_CTX_use_certificate_chain_file(tls_.get(), certificate.c_str()) == 1 &&
                    SSL_CTX_use_PrivateKey_file(tls_.get(), certificate.c_str(), SSL_FILETYPE_PEM) == 1,
                "load its certificate");
  }
  acceptor_ = std::jthread([this](const std::stop_token& stop) { accept_all(stop); });
}

LoopbackProxy::~LoopbackProxy() {
  acceptor_.request_stop();
  acceptor_.join();
  ::close(listener_);
}

void LoopbackProxy::accept_all(const std::stop_token& stop) {
  // The relays inherit this, and the code under test does not.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  std::vector<std::jthread> relays;
  while (!stop.stop_requested()) {
    pollfd waiting{.fd = listener_, .events = POLLIN};
    if (::poll(&waiting, 1, kProxyPollMillis) <= 0) continue;
    const int client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) continue;
    ++connections_;
    relays.emplace_back([this, stop, client] { relay(stop, client); });
  }
}

void LoopbackProxy::relay(const std::stop_token& stop, int client) {
  ProxyEnd near(client);
  const ProxyEnd far(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto target = loopback_at(target_port_);
  if (down_ || ::connect(far.socket, reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0) return;
  if (tls_) {
    near.tls.reset(SSL_new(tls_.get()));
    if (SSL_set_fd(near.tls.get(), client) != 1 || SSL_accept(near.tls.get()) != 1) return;
  }
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> ends = {
        {{.fd = near.socket, .events = POLLIN}, {.fd = far.socket, .events = POLLIN}}};
    ::poll(ends.data(), ends.size(), kProxyPollMillis);
    if (down_) return;
    if (ends[0].revents != 0 && !near.pass_to(far)) return;
    if (ends[1].revents != 0 && (lose_reply_.exchange(false) || !far.pass_to(near))) return;
  }
}

}  // namespace starflow
