#include "backends/couchdb/endpoint.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

#include "model/error.hpp"

namespace starflow::couchdb {
namespace {

std::string take_curl_text(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, &curl_free);
  return text == nullptr ? "" : text;
}

[[noreturn]] void refuse_url(std::string_view why) {
  throw UsageError(
      fmt::format("the CouchDB URL is not valid ({}): write http[s]://user:password@host:port, with the user "
                  "and password "
                  "percent-encoded",
                  why));
}

}  // namespace

Endpoint parse_endpoint(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), &curl_url_cleanup);
  if (const auto code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0); code != CURLUE_OK) {
    refuse_url(curl_url_strerror(code));
  }
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, flags);
    return take_curl_text(text);
  };
  if (const auto scheme = part(CURLUPART_SCHEME); scheme != "http" && scheme != "https")
    refuse_url("wrong scheme");
  // A password with a bare "/", "?" or "#" spills into these parts, which are shown.
  if (url.find_first_of("?#") != std::string::npos || part(CURLUPART_PATH).find('@') != std::string::npos) {
    refuse_url("a stray ?, # or @");
  }

  const auto host = part(CURLUPART_HOST);
  Endpoint endpoint{.user = part(CURLUPART_USER, CURLU_URLDECODE),
                    .password = part(CURLUPART_PASSWORD, CURLU_URLDECODE),
                    .is_loopback = host == "localhost" || host == "[::1]" ||
                                   (host.starts_with("127.") &&
                                    host.find_first_not_of("0123456789.") == std::string::npos)};
  curl_url_set(parsed.get(), CURLUPART_PASSWORD, nullptr, 0);
  endpoint.shown = part(CURLUPART_URL);
  curl_url_set(parsed.get(), CURLUPART_USER, nullptr, 0);
  endpoint.base = part(CURLUPART_URL);
  if (!endpoint.base.ends_with('/')) endpoint.base += '/';
  return endpoint;
}

std::string percent_encoded(std::string_view text) {
  return take_curl_text(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

}  // namespace starflow::couchdb
