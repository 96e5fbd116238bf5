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
  /// Only shakes hands, and gives the certificate that the host presents as the body, in PEM. It is not
  /// verified.
  bool wants_certificate = false;
  /// A redirect has led it to another origin, even if it has come back since.
  bool has_left_origin = false;
};

struct WebReply {
  /// As given to WebClient::start.
  std::size_t tag = 0;
  /// Why there is no reply, and whether that may pass.
  std::string failure;
  bool may_pass = false;
  bool has_no_host = false;
  bool has_no_proxy = false;
  int status = 0;
  /// In UTF-8, if the reply or its page says what it is in.
  std::string body;
  /// The body went on past the limit.
  bool cut = false;
  /// Where a redirect leads, as a whole URL.
  std::string location;
  /// What a Link header gives as the next page, as it is written.
  std::string next_link;
  /// Zero if none was given.
  std::chrono::seconds retry_after{0};
};

/// Nothing unless it is an http or https URL.
std::optional<Url> parse_web_url(std::string_view text);
/// What a link on the page `base` leads to.
std::optional<Url> resolve_link(const Url& base, const std::string& link);
/// From a header such as `<https://example.org/?page=2>; rel="next"`. Empty if it has none.
std::string next_link_in(std::string_view links);
std::string_view origin_of(const Url& url);

inline constexpr int kMostRedirects = 5;
/// The request that a redirect with this status leads to. Another origin gets none of the headers that may
/// hold a key.
WebRequest redirected(WebRequest request, Url to, int status);

/// Follows no redirect. A connection lasts no longer than the client that admitted it.
class WebClient {
 public:
  /// Asked before each connection. Says why the address is refused, or is empty. A proxy looks names up
  /// itself, so with one this is asked only about an address that the URL spells.
  using Objection = std::function<std::string(const Host& address)>;

  struct Rules {
    std::chrono::milliseconds timeout;
    std::size_t max_reply_bytes;
    Objection objection;
    std::string user_agent;
    /// Both may be empty.
    std::string proxy;
    std::string ca_file;
    /// A request on a connection that has been used before is sent again if that closes, so none is.
    bool sends_once = false;
  };

  explicit WebClient(Rules rules);
  WebClient(const WebClient&) = delete;
  WebClient& operator=(const WebClient&) = delete;
  ~WebClient();

  /// With an objection of its own, beside that of the rules, it shares no connection.
  void start(std::size_t tag, const WebRequest& request, Objection more = {});
  void cancel(std::size_t tag);
  std::size_t in_flight() const;
  /// The requests that have ended, after a wait of at most `longest` if none has.
  std::vector<WebReply> collect(std::chrono::milliseconds longest);

 private:
  class Transfer;

  Rules rules_;
  std::shared_ptr<void> multi_;
  std::map<void*, std::unique_ptr<Transfer>> transfers_;
  std::vector<WebReply> refused_;
};

}  // namespace starflow
