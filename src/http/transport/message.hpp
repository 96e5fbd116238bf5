// Between Beast's messages and ours. No I/O.
#pragma once

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "http/transport/server.hpp"

namespace starflow::transport {

namespace beast = boost::beast::http;
using Response = beast::response<beast::buffer_body>;

/// Parses one request.
class RequestReader {
 public:
  explicit RequestReader(std::size_t max_body_bytes);

  /// Removes what it can use from `input`. Gives the answer if the request is to go no further.
  std::optional<HttpResponse> take(std::string& input, const decltype(HttpHandler::admit)& admit);
  void reserve_announced() { body().reserve(parser_.content_length().value_or(0)); }

  bool has_head() const { return parser_.is_header_done(); }
  bool is_done() const { return parser_.is_done(); }
  bool keep_alive() const { return is_sound_ && parser_.keep_alive(); }
  bool knows_chunks() const { return parser_.get().version() >= 11; }
  bool expects_continue() const;
  /// Without its body.
  const HttpRequest& request() const { return request_; }
  std::string& body() { return parser_.get().body(); }
  HttpRequest release();

 private:
  /// Beast's own would take memory for the announced length.
  struct Body : beast::string_body {
    struct reader : beast::string_body::reader {
      using beast::string_body::reader::reader;
      static void init(const boost::optional<std::uint64_t>& /*length*/, boost::system::error_code& error) {
        error = {};
      }
    };
  };

  std::optional<HttpResponse> check_head();

  beast::request_parser<Body> parser_;
  std::size_t max_body_bytes_;
  std::size_t head_bytes_ = 0;
  bool is_sound_ = false;
  HttpRequest request_;
};

bool is_compressed(const HttpRequest& request);
/// Gives the answer if the body is compressed, and cannot be read.
std::optional<HttpResponse> inflate_body(HttpRequest& request, std::size_t max_bytes);

inline bool has_no_body(int status) { return status == 204 || status == 304; }
/// Without `has_chunks`, a stream ends with its connection.
Response response_head(const HttpResponse& answer, bool keep_alive, bool has_chunks);

HttpResponse malformed_http(std::string_view cause);
/// In a catch block: logs the exception and gives the 500, which keeps its text from the client.
HttpResponse report_exception();

}  // namespace starflow::transport
