#include "http/transport/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <unordered_set>

#include "http/transport/connection.hpp"
#include "http/transport/listen.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

using transport::Connection;

constexpr std::size_t kDefaultBufferedBytes = std::size_t{96} << 20U;
// Past this many connections being told 503, newcomers wait in the kernel's backlog.
constexpr std::size_t kMaxTurnedAway = 128;
constexpr Millis kAcceptPause = 50;
constexpr int kAcceptBatch = 64;

HttpOptions with_defaults(HttpOptions options) {
  if (options.max_buffered_bytes == 0) {
    options.max_buffered_bytes = std::max(kDefaultBufferedBytes, 2 * options.max_request_bytes);
  }
  // Or a request within its limit would be told to retry for ever.
  options.max_buffered_bytes = std::max(options.max_buffered_bytes, options.max_request_bytes);
  options.workers = std::max<std::size_t>(options.workers, 1);
  return options;
}

}  // namespace

class HttpServer::Impl {
 public:
  Impl(HttpOptions options, HttpHandler handler)
      : site_{.options = with_defaults(std::move(options)),
              .handler = std::move(handler),
              .inbox = std::make_shared<transport::Inbox>(loop_),
              .on_closed = [this](const auto& connection) { forget(connection); }},
        listeners_(transport::listen_on(loop_, site_.options.host, site_.options.port)) {}

  const transport::Listeners& listeners() const { return listeners_; }

  void start() {
    const std::lock_guard lock(lifecycle_);
    if (std::exchange(used_, true)) return;
    site_.workers.start(site_.options.workers);
    for (const auto& listener : listeners_.sockets) await_clients(*listener);
    thread_ = std::thread([this] { run_loop(); });
  }

  void stop(Millis grace) {
    const std::lock_guard lock(lifecycle_);
    used_ = true;
    if (thread_.joinable()) {
      const auto finished = finished_.get_future();
      loop_.post([this] { wind_down(&Connection::close_if_idle); });
      finished.wait_for(std::chrono::milliseconds(grace));
      loop_.post([this] {
        wind_down(&Connection::abort);
        loop_.stop();
      });
      thread_.join();
    }
    for (const auto& listener : listeners_.sockets) listener->close();
    site_.inbox->close();
    site_.workers.stop();
  }

 private:
  void run_loop() {
    while (true) {
      try {
        return loop_.run();
      } catch (...) {
        transport::report_exception();
      }
    }
  }

  void await_clients(transport::Socket& listener) {
    listener.when_readable([this, &listener] { accept_clients(listener); });
  }

  void accept_clients(transport::Socket& listener) {
    if (site_.stopping) return;
    for (int i = 0; i < kAcceptBatch; ++i) {
      if (turned_away_.size() >= kMaxTurnedAway) return pause_accepting(listener);
      const int descriptor = transport::accept_from(listener);
      if (descriptor >= 0) {
        accept_failing_ = false;
        welcome(descriptor);
      } else if (errno == EAGAIN) {
        break;
      } else if (const int error = errno; error != ECONNABORTED && error != EINTR) {
        if (!std::exchange(accept_failing_, true)) {
          log::warning("http: cannot accept connections for now: " + std::generic_category().message(error));
        }
        return pause_accepting(listener);
      }
    }
    await_clients(listener);
  }

  // The listener stays readable while a client waits, so to wait on it would spin.
  void pause_accepting(transport::Socket& listener) {
    listener.set_alarm(transport::from_now(kAcceptPause), [this, &listener] { accept_clients(listener); });
  }

  void welcome(int descriptor) {
    try {
      const auto connection = std::make_shared<Connection>(site_, loop_, descriptor);
      if (served_.size() < site_.options.max_connections) {
        served_.insert(connection);
        return connection->await_request();
      }
      turned_away_.insert(connection);
      connection->refuse(http_error(
          503, "overloaded",
          fmt::format("too many connections (the limit is {}); try again", site_.options.max_connections)));
    } catch (...) {
      transport::report_exception();
    }
  }

  void forget(const std::shared_ptr<Connection>& connection) {
    served_.erase(connection);
    turned_away_.erase(connection);
    report_if_finished();
  }

  void wind_down(void (Connection::*action)()) {
    site_.stopping = true;
    for (const auto& listener : listeners_.sockets) listener->close();
    // Copies, as a connection that closes leaves its set.
    for (const auto& connections : {served_, turned_away_}) {
      for (const auto& connection : connections) std::invoke(action, *connection);
    }
    report_if_finished();
  }

  void report_if_finished() {
    if (site_.stopping && served_.empty() && !std::exchange(reported_, true)) finished_.set_value();
  }

  transport::EventLoop loop_;
  transport::Site site_;
  transport::Listeners listeners_;

  // For the I/O thread only.
  std::unordered_set<std::shared_ptr<Connection>> served_;
  std::unordered_set<std::shared_ptr<Connection>> turned_away_;
  bool accept_failing_ = false;
  bool reported_ = false;

  std::promise<void> finished_;
  std::mutex lifecycle_;
  bool used_ = false;
  std::thread thread_;
};

HttpServer::HttpServer(HttpOptions options, HttpHandler handler)
    : impl_(std::make_unique<Impl>(std::move(options), std::move(handler))) {}
HttpServer::~HttpServer() { stop(0); }
std::uint16_t HttpServer::port() const { return impl_->listeners().port; }
void HttpServer::start() { impl_->start(); }
void HttpServer::stop(Millis grace) { impl_->stop(grace); }

}  // namespace starflow
