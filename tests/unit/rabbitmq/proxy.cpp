#include "proxy.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace starflow::rabbitmq {
namespace {

constexpr int kTickMillis = 10;
using Stream = std::unique_ptr<BIO, decltype(&BIO_free_all)>;

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char byte : text) encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  return encoded;
}

bool pass_on(BIO* from, BIO* to) {
  // Holds a whole TLS record, so that none hides from poll.
  std::array<char, 32768> buffer{};
  const int count = BIO_read(from, buffer.data(), buffer.size());
  return count > 0 && BIO_write(to, buffer.data(), count) == count;
}

}  // namespace

TlsContext tls_server_for(const std::string& name, const std::filesystem::path& pem_file) {
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const std::shared_ptr<X509> owner(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("Test"), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
  X509_EXTENSION* names = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, name.c_str());
  X509_add_ext(certificate, names, -1);
  X509_EXTENSION_free(names);
  X509_sign(certificate, key.get(), nullptr);
  PEM_write_bio_X509(Stream(BIO_new_file(pem_file.c_str(), "w"), BIO_free_all).get(), certificate);

  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(context.get(), certificate);
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  return context;
}

int bound_socket(int& port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (bind(fd, any, size) != 0 || getsockname(fd, any, &size) != 0) throw std::runtime_error("cannot bind");
  port = ntohs(address.sin_port);
  return fd;
}

std::string url_of(const Endpoint& endpoint) {
  return fmt::format("{}://{}:{}@{}:{}/{}", endpoint.tls ? "amqps" : "amqp", percent_encoded(endpoint.user),
                     percent_encoded(endpoint.password), endpoint.host, endpoint.port,
                     percent_encoded(endpoint.vhost));
}

Proxy::Proxy(Endpoint broker, TlsContext tls) : broker_(std::move(broker)), tls_(std::move(tls)) {
  listener_ = bound_socket(port_);
  listen(listener_, SOMAXCONN);
  thread_ = std::thread([this] { accept_clients(); });
}

Proxy::~Proxy() {
  ending_ = true;
  thread_.join();
  close(listener_);
}

std::string Proxy::url(std::string_view host) const {
  Endpoint endpoint = broker_;
  endpoint.host = host;
  endpoint.port = port_;
  endpoint.tls = tls_ != nullptr;
  return url_of(endpoint);
}

void Proxy::accept_clients() {
  // For the proxy's threads only, so that a SIGPIPE from the bus would still end the test.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::vector<std::jthread> relays;
  while (!ending_) {
    if (pollfd watched{listener_, POLLIN, 0}; poll(&watched, 1, kTickMillis) <= 0) continue;
    relays.emplace_back(
        [this, client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)] { relay(client); });
  }
}

void Proxy::relay(int client) {
  Stream near(BIO_new_socket(client, BIO_CLOSE), BIO_free_all);
  BIO_set_tcp_ndelay(client, 1);
  if (tls_) {
    near.reset(BIO_push(BIO_new_ssl(tls_.get(), 0), near.release()));
    if (BIO_do_handshake(near.get()) != 1) return;
  }
  const Stream far(BIO_new_connect(fmt::format("{}:{}", broker_.host, broker_.port).c_str()), BIO_free_all);
  BIO_set_conn_mode(far.get(), BIO_SOCK_NODELAY);
  if (state_ == State::cut || BIO_do_connect(far.get()) != 1) return;
  std::array<pollfd, 2> watched{
      {{client, POLLIN, 0}, {static_cast<int>(BIO_get_fd(far.get(), nullptr)), POLLIN, 0}}};
  while (!ending_) {
    poll(watched.data(), watched.size(), kTickMillis);
    const State state = state_;
    if (state == State::cut) return;
    if (state == State::frozen) {
      poll(nullptr, 0, kTickMillis);
      continue;
    }
    if (watched[0].revents != 0 && !pass_on(near.get(), far.get())) return;
    if (watched[1].revents != 0 && !pass_on(far.get(), near.get())) return;
  }
}

}  // namespace starflow::rabbitmq
