#include "hosts/inquiry.hpp"

#include <fmt/core.h>

#include "model/actor_keys.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kDeepestReply = 128;

}  // namespace

std::string describe_reply(const WebReply& reply) {
  const std::string_view body = trimmed(reply.body, " \t\r\n");
  return fmt::format("status {}{}{}", reply.status, body.empty() ? "" : ": ", printable(body, 200));
}

void require_reply(const WebReply& reply) {
  if (!reply.failure.empty()) {
    const std::string message = "the request failed: " + reply.failure;
    throw reply.may_pass ? Failure::retryable(message) : Failure::permanent(message);
  }
  const bool says_when = reply.retry_after.count() > 0;
  if (reply.status == 429 || (reply.status == 503 && says_when))
    throw RetryAfter("the service answered with " + describe_reply(reply),
                     says_when ? reply.retry_after : std::chrono::seconds(-1));
  if (reply.cut && reply.status < 300)
    throw Failure::permanent("the reply is larger than the option max_reply_bytes");
}

void require_success(const WebReply& reply) {
  require_reply(reply);
  if (reply.status >= 200 && reply.status < 300) return;
  const std::string message = "the service answered with " + describe_reply(reply);
  throw reply.status >= 500 || reply.status == 408 ? Failure::retryable(message)
                                                   : Failure::permanent(message);
}

json::value json_in(const WebReply& reply) {
  try {
    return parse_json(without_bom(reply.body), kDeepestReply);
  } catch (const Invalid& error) {
    throw Failure::retryable(
        fmt::format("the reply cannot be read as JSON ({}); it has {}", error.what(), describe_reply(reply)));
  }
}

WebRequest led_on(const WebRequest& from, const std::string& link, int status, const std::string& key) {
  const std::string whole = replaced(link, kHiddenKey, url_escaped(key));
  auto url = resolve_link(from.url, whole);
  if (!url)
    throw Failure::permanent(
        fmt::format("the reply leads to \"{}\", which is no http or https URL", printable(link)));
  WebRequest request = redirected(from, std::move(*url), status);
  if (request.has_left_origin &&
      (whole != link || (request.body && !key.empty()) || without_keys(request.url.text) != request.url.text))
    throw Failure::permanent(
        fmt::format("the reply leads to {}, which must not be sent the key", origin_of(request.url)));
  return request;
}

}  // namespace starflow
