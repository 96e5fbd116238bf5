// An HTTP/1.1 server that knows no routes: one I/O thread, a pool of workers, and a bound on everything.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/limits.hpp"
#include "model/time.hpp"

namespace starflow {

struct HttpRequest {
  /// HEAD arrives as HEAD: answer it as GET, and the server leaves the body out.
  std::string method;
  /// Not decoded, and without a scheme and host.
  std::string target;
  /// Names are in lower case.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;

  /// The first value under a lower-case name. Empty when absent.
  std::string_view header(std::string_view name) const;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "application/json";
  /// A header that holds a control character, or sets the framing, is logged and left out.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  /// If set, it continues `body`: called on a worker with an empty chunk to fill, as the client drains the
  /// last, until it returns false. That last chunk is sent too. A throw aborts the connection.
  std::function<bool(std::string& chunk)> stream;
};

/// {"status": "error", "code": code, "msg": message}. A 503 also carries Retry-After.
HttpResponse http_error(int status, std::string_view code, std::string_view message);

/// Call it once, from any thread; it is safe after the client or the server has gone. If its last copy is
/// dropped uncalled, the client gets a 500.
using Respond = std::function<void(HttpResponse)>;

/// Where a request is handled. Each lane has workers of its own.
enum class Lane {
  /// Its answer may be large, so it waits while too much is unsent.
  ordinary,
  /// It has a large or compressed body, and few run at a time.
  heavy,
  /// Its answer is small.
  brief,
  /// The same, and it must not wait behind others.
  urgent,
  /// It never blocks, and runs on the I/O thread.
  immediate,
};

/// A throw becomes a 500. Only `handle` must be set.
struct HttpHandler {
  /// Called on the I/O thread once the headers are in, before the body is read or 100 Continue is sent.
  /// A response refuses, or answers, the request.
  std::function<std::optional<HttpResponse>(const HttpRequest&)> admit;
  /// Called on a worker. It may block, or respond later.
  std::function<void(HttpRequest, Respond)> handle;
  /// Asked on the I/O thread, unless the request is heavy. It must not throw.
  std::function<Lane(const HttpRequest&)> lane;
};

struct HttpOptions {
  /// An address (IPv6 with or without brackets), or a name, whose every address is bound.
  std::string host = "127.0.0.1";
  /// 0 takes any free port.
  std::uint16_t port = 0;
  /// For one body, also after inflating.
  std::size_t max_request_bytes = SizeLimits().max_request_bytes;
  std::size_t max_connections = 512;
  /// For all bodies that have arrived and are not answered. Past it, at most two are read further.
  std::size_t max_body_bytes = std::size_t{48} << 20U;
  /// For all answers that their clients have yet to take. Past it, the ordinary lane waits.
  std::size_t max_unsent_bytes = std::size_t{24} << 20U;
  std::size_t workers = 4;
  /// Requests that wait for a worker, in each lane.
  std::size_t max_queued = 256;
  /// From a request's first byte to the end of its headers.
  Millis header_timeout = 10'000;
  /// For each 64 KiB of a body.
  Millis body_timeout = 30'000;
  /// For the client to take more of a response.
  Millis write_timeout = 30'000;
  Millis idle_timeout = 60'000;
  /// In place of those for a body and a response, while others wait for the room that it takes.
  Millis crowded_timeout = 1500;
};

namespace transport {
struct Server;
}  // namespace transport

class HttpServer {
 public:
  /// Binds, or throws UsageError.
  HttpServer(HttpOptions options, HttpHandler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Stops with no grace.
  ~HttpServer();

  std::uint16_t port() const;

  void start();
  /// Stops accepting, closes idle connections, and gives requests in flight `grace` to be answered. It
  /// also waits for the handler calls that are running, so a handler must not call it. There is no restart.
  void stop(Millis grace);

 private:
  std::unique_ptr<transport::Server> server_;
};

}  // namespace starflow
