// HTTP requests over libcurl, several at a time, on the caller's thread.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/address.hpp"

namespace starflow {

struct WebRequest {
  Url url;
  /// Each "Name: value".
  std::vector<std::string> headers;
  /// Makes it a POST.
  std::optional<std::string> body;
};

struct WebReply {
  /// As given to WebClient::start.
  std::size_t tag = 0;
  /// Why there is no reply, and whether that may pass.
  std::string failure;
  bool may_pass = false;
  bool has_no_host = false;
  int status = 0;
  /// In UTF-8, if the reply or its page says what it is in.
  std::string body;
  /// The body went on past the limit.
  bool cut = false;
  /// Where a redirect leads, as a whole URL.
  std::string location;
  /// Zero if none was given.
  std::chrono::seconds retry_after{0};
};

/// Nothing unless it is an http or https URL.
std::optional<Url> parse_web_url(std::string_view text);

/// Follows no redirect and uses no proxy. A connection lasts no longer than the client that admitted it.
class WebClient {
 public:
  struct Rules {
    std::chrono::milliseconds timeout;
    std::size_t max_reply_bytes;
    /// Asked before each connection. Says why the address is refused, or is empty.
    std::function<std::string(const Host& address)> objection;
    std::string user_agent;
  };

  explicit WebClient(Rules rules);
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;
  ~WebClient();

  void start(std::size_t tag, const WebRequest& request);
  std::size_t in_flight() const;
  /// The requests that have ended, after a wait of at most `longest` if none has.
  std::vector<WebReply> collect(std::chrono::milliseconds longest);

 private:
  class Transfer;

  Rules rules_;
  std::shared_ptr<void> multi_;
  std::map<void*, std::unique_ptr<Transfer>> transfers_;
};

}  // namespace starflow
