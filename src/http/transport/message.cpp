#include "http/transport/message.hpp"

#include <fmt/chrono.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "model/host_name.hpp"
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

using boost::beast::iequals;

constexpr std::size_t kMaxHeadBytes = std::size_t{32} << 10U;

bool is_sendable(const std::string& name, std::string_view value) {
  const auto in_name = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  };
  const auto in_value = [](unsigned char byte) { return byte == '\t' || (byte >= 0x20 && byte != 0x7f); };
  for (const auto* framing : {"content-length", "transfer-encoding", "connection"}) {
    if (iequals(name, framing)) return false;
  }
  return !name.empty() && value.size() < kMaxHeadBytes && std::ranges::all_of(name, in_name) &&
         std::ranges::all_of(value, in_value);
}

void add_header(Response& response, const std::string& name, std::string_view value) {
  if (is_sendable(name, value)) {
    response.insert(name, value);
  } else {
    log::warning(
        fmt::format("http: left out the response header \"{}\", which cannot be sent", printable(name)));
  }
}

HttpResponse body_too_large(std::size_t max_bytes) {
  return http_error(413, "too_large",
                    fmt::format("the request's body exceeds the limit of {} bytes", max_bytes));
}

const std::string& date_now() {
  thread_local std::time_t second = 0;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); std::exchange(second, now) != now)
    text = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(now));
  return text;
}

}  // namespace

RequestReader::RequestReader(std::size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
  // Beast's limit on headers counts only what it has not yet used, and that on bodies comes before admission.
  parser_.header_limit(UINT32_MAX);
  parser_.body_limit(boost::none);
}

std::optional<HttpResponse> RequestReader::take(std::string& input,
                                                const decltype(HttpHandler::admit)& admit) {
  std::string_view rest = input;
  std::optional<HttpResponse> refusal;
  for (boost::system::error_code error; !rest.empty() && !refusal && !is_done() && !error;) {
    const bool in_head = !has_head();
    const std::size_t used = parser_.put(boost::asio::buffer(rest), error);
    rest.remove_prefix(used);
    if (in_head) head_bytes_ += used;
    // What the parser leaves is an unfinished header, chunk size or trailer.
    const std::size_t unfinished = error == beast::error::need_more ? rest.size() : 0;
    if ((in_head ? head_bytes_ : 0) + unfinished > kMaxHeadBytes)
      return http_error(431, "headers_too_large",
                        fmt::format("the request's headers exceed {} bytes", kMaxHeadBytes));
    if (error == beast::error::body_limit) return body_too_large(max_body_bytes_);
    if (error && error != beast::error::need_more) return malformed_http(error.message());
    if (!in_head || !has_head()) continue;
    refusal = check_head();
    is_sound_ = !refusal;
    try {
      if (!refusal && admit) refusal = admit(request_);
    } catch (...) {
      refusal = report_exception();
    }
    if (!refusal && parser_.content_length().value_or(0) > max_body_bytes_)
      refusal = body_too_large(max_body_bytes_);
    parser_.body_limit(max_body_bytes_);
  }
  input.erase(0, input.size() - rest.size());
  return refusal;
}

// It copies the headers now, so that trailers cannot pass for them.
std::optional<HttpResponse> RequestReader::check_head() {
  auto& head = parser_.get().base();
  request_.method = head.method_string();
  request_.target = head.target();
  const std::size_t hosts = head.count(beast::field::host);
  if (hosts > 1) return malformed_http("more than one Host header");
  if (hosts == 0 && knows_chunks()) return malformed_http("an HTTP/1.1 request needs a Host header");
  // Beast would take the body of any other coding for the next request.
  const std::size_t codings = head.count(beast::field::transfer_encoding);
  if (codings > 1 || (codings == 1 && !iequals(head[beast::field::transfer_encoding], "chunked")))
    return malformed_http("the only Transfer-Encoding is chunked");

  std::string& target = request_.target;
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!iequals(target.substr(0, scheme.size()), scheme)) continue;
    const std::size_t path = std::min(target.find_first_of("/?", scheme.size()), target.size());
    if (path == scheme.size()) return malformed_http("the request's URL has no host");
    head.set(beast::field::host, target.substr(scheme.size(), path - scheme.size()));
    target.replace(0, path, target[path] == '/' ? "" : "/");
  }
  for (const auto& field : head)
    request_.headers.emplace_back(ascii_lower(field.name_string()), field.value());
  return std::nullopt;
}

bool RequestReader::expects_continue() const {
  return knows_chunks() && iequals(request_.header("expect"), "100-continue");
}

HttpRequest RequestReader::release() {
  request_.body = std::move(body());
  return std::move(request_);
}

bool is_compressed(const HttpRequest& request) {
  const std::string coding = ascii_lower(request.header("content-encoding"));
  // Some clients put a character set there.
  return !request.body.empty() &&
         std::ranges::count(std::array{"gzip", "x-gzip", "deflate", "br", "zstd", "compress"}, coding) > 0;
}

std::optional<HttpResponse> inflate_body(HttpRequest& request, std::size_t max_bytes) {
  if (!is_compressed(request)) return std::nullopt;
  const std::string coding = ascii_lower(request.header("content-encoding"));
  if (!coding.ends_with("gzip") && coding != "deflate")
    return http_error(415, "unsupported",
                      "a body may be compressed with gzip or deflate, but not with " + coding);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(request.body.data()),
                  .avail_in = static_cast<uInt>(request.body.size())};
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  if (inflateInit2(&stream, kGzipOrZlib) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  std::string plain;
  for (int result = Z_OK; result != Z_STREAM_END || stream.avail_in > 0;) {
    // A gzip file may be several, end to end.
    if (result == Z_STREAM_END) inflateReset(&stream);
    std::array<char, 65536> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init): zlib fills it
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return http_error(400, "malformed",
                        fmt::format("the body is not {}: {}", coding,
                                    stream.msg != nullptr ? stream.msg : "it is cut short"));
    }
    const std::size_t count = piece.size() - stream.avail_out;
    if (plain.size() + count > max_bytes) return body_too_large(max_bytes);
    if (plain.size() > 16 * piece.size()) plain.reserve(max_bytes);
    plain.append(piece.data(), count);
  }
  request.body = std::move(plain);
  return std::nullopt;
}

Response response_head(const HttpResponse& answer, bool keep_alive, bool has_chunks) {
  Response response;
  response.result(static_cast<unsigned>(answer.status));
  response.set(beast::field::date, date_now());
  response.set(beast::field::connection, keep_alive ? "keep-alive" : "close");
  if (!has_no_body(answer.status)) {
    if (!answer.stream) response.content_length(answer.body.size());
    if (answer.stream && has_chunks) response.chunked(true);
    if (!answer.content_type.empty()) add_header(response, "Content-Type", answer.content_type);
  }
  for (const auto& [name, value] : answer.headers) add_header(response, name, value);
  return response;
}

HttpResponse malformed_http(std::string_view cause) {
  return http_error(400, "bad_request", fmt::format("malformed HTTP: {}", cause));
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
