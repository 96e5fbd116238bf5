#include "http/transport/server.hpp"

#include <fmt/core.h>

#include <future>
#include <list>

#include "http/transport/connection.hpp"
#include "http/transport/message.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace transport {

using asio::ip::tcp;
using Acceptor = tcp::acceptor::rebind_executor<Executor>::other;
using boost::system::error_code;

// Past this many connections being told 503, newcomers wait in the kernel's backlog.
constexpr std::size_t kMaxTurnedAway = 128;
constexpr std::chrono::milliseconds kAcceptPause{50};

[[noreturn]] static void refuse_address(const std::string& host, std::uint16_t port,
                                        const error_code& error) {
  std::string_view remedy = "give an address of this machine, such as 127.0.0.1";
  if (error == asio::error::address_in_use) remedy = "stop the program that uses the port, or choose another";
  if (error == asio::error::access_denied) remedy = "choose a port above 1023";
  if (error == asio::error::no_descriptors) remedy = "raise the limit on open files";
  throw UsageError(
      fmt::format("cannot listen on {} port {}: {}; {}", printable(host), port, error.message(), remedy));
}

class Listener {
 public:
  Listener(Site& site, const tcp::endpoint& endpoint)
      : site_(site), acceptor_(site.loop->get_executor(), endpoint), pause_(site.loop->get_executor()) {}

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void accept() {
    if (site_.stopping) return;
    if (site_.clients().size() >= site_.options.max_connections + kMaxTurnedAway) return pause();
    acceptor_.async_accept([this](error_code error, Socket socket) {
      if (site_.stopping) return;
      if (error && !failing_) log::warning("http: cannot accept connections for now: " + error.message());
      failing_ = error.failed();
      if (failing_) return pause();
      accept();
      socket.set_option(tcp::no_delay(true), error);
      serve_connection(site_, std::move(socket));
    });
  }

  void close() {
    error_code ignored;
    acceptor_.close(ignored);
    pause_.cancel();
  }

 private:
  void pause() {
    pause_.expires_after(kAcceptPause);
    pause_.async_wait([this](const error_code& /*cancelled*/) { accept(); });
  }

  Site& site_;
  Acceptor acceptor_;
  Timer pause_;
  bool failing_ = false;
};

// On each address of the host that this machine has.
static std::list<Listener> listen(Site& site) {
  const std::string& host = site.options.host;
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  std::uint16_t port = site.options.port;
  error_code error;
  std::vector<asio::ip::address> addresses;
  for (const auto& found : tcp::resolver(*site.loop)
                               .resolve(in_brackets ? host.substr(1, host.size() - 2) : host, "",
                                        tcp::resolver::flags(), error)) {
    if (std::ranges::count(addresses, found.endpoint().address()) == 0)
      addresses.push_back(found.endpoint().address());
  }
  std::list<Listener> listeners;
  for (const auto& address : addresses) {
    try {
      port = listeners.emplace_back(site, tcp::endpoint(address, port)).port();
    } catch (const boost::system::system_error& failure) {
      error = failure.code();
      // "localhost" names ::1 even where IPv6 is off.
      if (error.value() != EADDRNOTAVAIL && error.value() != EAFNOSUPPORT) refuse_address(host, port, error);
    }
  }
  if (listeners.empty()) refuse_address(host, port, error);
  return listeners;
}

struct Server {
  Server(HttpOptions options, HttpHandler handler) : site(std::move(options), std::move(handler)) {}

  void run() {
    for (Listener& listener : listeners) listener.accept();
    while (!site.loop->stopped()) {
      try {
        site.loop->run();
      } catch (...) {
        report_exception();
      }
    }
  }

  void wind_down(bool with_grace) {
    asio::post(*site.loop, [this, with_grace] {
      site.stopping = true;
      for (Listener& listener : listeners) listener.close();
      if (!with_grace) site.drop_jobs();
      for (Client* client : site.clients()) {
        if (!with_grace || client->phase == Client::Phase::idle) client->close();
      }
    });
  }

  Site site;
  std::list<Listener> listeners = listen(site);
  const std::uint16_t port = listeners.front().port();
  /// The I/O thread, which ends once nothing is open.
  std::future<void> running;
};

}  // namespace transport

HttpServer::HttpServer(HttpOptions options, HttpHandler handler)
    : server_(std::make_unique<transport::Server>(std::move(options), std::move(handler))) {}
HttpServer::~HttpServer() { stop(0); }
std::uint16_t HttpServer::port() const { return server_->port; }

void HttpServer::start() {
  server_->running = std::async(std::launch::async, [this] { server_->run(); });
}

void HttpServer::stop(Millis grace) {
  if (!server_->running.valid()) return;
  server_->wind_down(true);
  if (server_->running.wait_for(std::chrono::milliseconds(grace)) != std::future_status::ready)
    server_->wind_down(false);
  server_->running.get();
  server_->site.await_jobs();
}

}  // namespace starflow
