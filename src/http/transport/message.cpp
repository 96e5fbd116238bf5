#include "http/transport/message.hpp"

#include <fmt/chrono.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "http/transport/wire.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {

std::string_view HttpRequest::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

HttpResponse http_error(int status, std::string_view code, std::string_view message) {
  HttpResponse response{
      .status = status,
      .body = to_json(Document{{"status", "error"}, {"code", code}, {"msg", as_utf8(message)}})};
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

namespace transport {
namespace {

bool is_sendable(const std::string& name, std::string_view value) {
  const auto in_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  };
  const auto in_value = [](unsigned char byte) { return byte == '\t' || (byte >= 0x20 && byte != 0x7f); };
  for (const auto* framing : {"content-length", "transfer-encoding", "connection"}) {
    if (strcasecmp(name.c_str(), framing) == 0) return false;
  }
  return !name.empty() && std::ranges::all_of(name, in_name) && std::ranges::all_of(value, in_value);
}

void append_header(std::string& out, const std::string& name, std::string_view value) {
  if (is_sendable(name, value)) {
    out.append(name).append(": ").append(value).append("\r\n");
  } else {
    log::warning(
        fmt::format("http: left out the response header \"{}\", which cannot be sent", printable(name)));
  }
}

const std::string& date_now() {
  thread_local std::time_t second = 0;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); std::exchange(second, now) != now)
    text = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(now));
  return text;
}

}  // namespace

std::string response_head(const HttpResponse& response, Framing framing, bool keep_alive) {
  std::string head;
  // The body follows in the same string.
  head.reserve(256 + response.body.size());
  fmt::format_to(std::back_inserter(head), "HTTP/1.1 {} {}\r\nDate: {}\r\nConnection: {}\r\n",
                 response.status, reason_phrase(response.status), date_now(),
                 keep_alive ? "keep-alive" : "close");
  if (framing == Framing::length)
    head.append("Content-Length: ").append(std::to_string(response.body.size())).append("\r\n");
  if (framing == Framing::chunks) head += "Transfer-Encoding: chunked\r\n";
  if (framing != Framing::none && !response.content_type.empty()) {
    append_header(head, "Content-Type", response.content_type);
  }
  for (const auto& [name, value] : response.headers) append_header(head, name, value);
  head += "\r\n";
  return head;
}

void append_chunk(std::string& out, std::string_view bytes) {
  if (!bytes.empty()) out.append(fmt::format("{:x}\r\n", bytes.size())).append(bytes).append("\r\n");
}

HttpResponse report_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    log::error("http: a request failed: " + printable(error.what(), 400));
  } catch (...) {
    log::error("http: a request failed with an unknown exception");
  }
  return http_error(500, "internal", "the server failed to handle the request; its log says why");
}

}  // namespace transport
}  // namespace starflow
