// A server on loopback, and a client of raw sockets.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <future>

#include "http/transport/server.hpp"
#include "model/json.hpp"

namespace starflow {

inline constexpr Millis kPatience = 60'000;

struct RawReply {
  /// 0 if the connection ended first.
  int status = 0;
  std::string head;
  std::string body;
};

class RawClient {
 public:
  explicit RawClient(std::uint16_t port, const char* address = "127.0.0.1") {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(address, std::to_string(port).c_str(), &hints, &found) != 0) return;
    descriptor_ = socket(found->ai_family, SOCK_STREAM, 0);
    connected = connect(descriptor_, found->ai_addr, found->ai_addrlen) == 0;
    freeaddrinfo(found);
  }
  RawClient(const RawClient&) = delete;
  ~RawClient() { close(descriptor_); }

  bool send(std::string_view bytes) const {
    return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  void end_sending() const { shutdown(descriptor_, SHUT_WR); }

  bool readable_within(Millis time) const {
    pollfd watch{.fd = descriptor_, .events = POLLIN};
    return poll(&watch, 1, static_cast<int>(time)) > 0;
  }

  std::string read_through(std::string_view ending) {
    while (input_.find(ending) == std::string::npos) {
      if (!fill()) return {};
    }
    return take(input_.find(ending) + ending.size());
  }

  std::string read_to_end() {
    while (fill()) {
    }
    return take(input_.size());
  }

  RawReply reply() {
    RawReply reply{.head = read_through("\r\n\r\n")};
    if (reply.head.empty()) return reply;
    reply.status = std::stoi(reply.head.substr(9));
    constexpr std::string_view kLength = "Content-Length: ";
    if (const auto at = reply.head.find(kLength); at != std::string::npos) {
      const auto length = std::stoul(reply.head.substr(at + kLength.size()));
      while (input_.size() < length && fill()) {
      }
      reply.body = take(length);
    }
    return reply;
  }

  RawReply ask(std::string_view request) {
    EXPECT_TRUE(send(request));
    return reply();
  }

  bool connected = false;
  bool was_reset = false;

 private:
  bool fill() {
    if (!readable_within(kPatience)) throw std::runtime_error("the server neither answered nor closed");
    std::array<char, 65536> bytes{};
    const auto count = recv(descriptor_, bytes.data(), bytes.size(), 0);
    was_reset = was_reset || count < 0;
    if (count > 0) input_.append(bytes.data(), static_cast<std::size_t>(count));
    return count > 0;
  }

  std::string take(std::size_t count) {
    auto taken = input_.substr(0, count);
    input_.erase(0, count);
    return taken;
  }

  int descriptor_ = -1;
  std::string input_;
};

inline std::string get_request(std::string_view target = "/") {
  return fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", target);
}

inline std::string post_head(std::size_t length, std::string_view extra = "", std::string_view target = "/") {
  return fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n", target, extra,
                     length);
}

inline constexpr const char* kChunkedHead =
    "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n";

inline void expect_error(const RawReply& reply, int status, const std::string& cause) {
  ASSERT_EQ(reply.status, status) << reply.body;
  const auto error = parse_object(reply.body);
  EXPECT_EQ(string_at(error, "status"), "error");
  EXPECT_THAT(std::string(string_at(error, "msg")), testing::HasSubstr(cause));
  EXPECT_EQ(reply.head.find("\r\nRetry-After: ") != std::string::npos, status == 503);
}

/// Echoes "METHOD target body", but leaves one request for /later to the test.
class HttpTransport : public testing::Test {
 protected:
  std::uint16_t start() {
    server_.emplace(options_, handler_);
    server_->start();
    return server_->port();
  }

  std::uint16_t start_answering(const HttpResponse& response) {
    handler_.handle = [response](const HttpRequest&, const Respond& respond) { respond(response); };
    return start();
  }

  Respond held_request() {
    if (held_.wait_for(std::chrono::milliseconds(kPatience)) != std::future_status::ready) {
      throw std::runtime_error("the request did not arrive");
    }
    return held_.get();
  }

  std::promise<Respond> later_;
  std::future<Respond> held_ = later_.get_future();
  HttpOptions options_{.workers = 2,
                       .header_timeout = 2 * kPatience,
                       .body_timeout = 2 * kPatience,
                       .write_timeout = 2 * kPatience,
                       .idle_timeout = 2 * kPatience};
  HttpHandler handler_{.handle = [this](const HttpRequest& request, const Respond& respond) {
    if (request.target == "/later") return later_.set_value(respond);
    respond({.body = request.method + " " + request.target + " " + request.body});
  }};
  std::optional<HttpServer> server_;
};

}  // namespace starflow
