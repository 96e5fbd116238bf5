#include "http/transport/listen.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::transport {
namespace {

union Endpoint {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;

  bool is_v6() const { return any.sa_family == AF_INET6; }
  in_port_t& port() { return is_v6() ? v6.sin6_port : v4.sin_port; }
  bool operator==(const Endpoint& other) const { return std::memcmp(&v6, &other.v6, sizeof v6) == 0; }
};

void set_flag(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

std::vector<Endpoint> resolve(std::string host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found); error != 0) {
    throw UsageError(
        fmt::format("cannot listen on \"{}\": {}; give an address of this machine, such as 127.0.0.1",
                    printable(host), gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (const auto* entry = found; entry != nullptr; entry = entry->ai_next) {
    Endpoint endpoint{};
    std::memcpy(&endpoint, entry->ai_addr, std::min<std::size_t>(entry->ai_addrlen, sizeof endpoint));
    if (std::ranges::find(endpoints, endpoint) == endpoints.end()) endpoints.push_back(endpoint);
  }
  return endpoints;
}

// Returns errno, or 0.
int add_listener(Listeners& listeners, EventLoop& loop, Endpoint endpoint) {
  const int descriptor = socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) return errno;
  auto listener = std::make_unique<Socket>(loop, descriptor);
  set_flag(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
  if (endpoint.is_v6()) set_flag(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  endpoint.port() = htons(listeners.port);
  socklen_t size = sizeof endpoint;
  if (bind(descriptor, &endpoint.any, size) != 0 || listen(descriptor, SOMAXCONN) != 0 ||
      getsockname(descriptor, &endpoint.any, &size) != 0) {
    return errno;
  }
  listeners.port = ntohs(endpoint.port());
  listeners.sockets.push_back(std::move(listener));
  return 0;
}

[[noreturn]] void refuse_address(const std::string& host, std::uint16_t port, int error) {
  std::string_view remedy = "give an address of this machine, such as 127.0.0.1";
  if (error == EADDRINUSE) remedy = "stop the program that uses the port, or choose another";
  if (error == EACCES) remedy = "choose a port above 1023";
  if (error == EMFILE || error == ENFILE) remedy = "raise the limit on open files";
  throw UsageError(fmt::format("cannot listen on {} port {}: {}; {}", printable(host), port,
                               std::generic_category().message(error), remedy));
}

}  // namespace

Listeners listen_on(EventLoop& loop, const std::string& host, std::uint16_t port) {
  Listeners listeners{.port = port};
  int error = 0;
  for (const auto& endpoint : resolve(host)) {
    error = add_listener(listeners, loop, endpoint);
    // "localhost" names ::1 even where IPv6 is off.
    if (error != 0 && error != EADDRNOTAVAIL && error != EAFNOSUPPORT)
      refuse_address(host, listeners.port, error);
  }
  if (listeners.sockets.empty()) refuse_address(host, port, error);
  return listeners;
}

int accept_from(Socket& listener) {
  const int descriptor = accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (descriptor >= 0) set_flag(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  return descriptor;
}

}  // namespace starflow::transport
