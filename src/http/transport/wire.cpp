#include "http/transport/wire.hpp"

#include <algorithm>
#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "model/error.hpp"

namespace starflow::transport {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;

auto completion(Socket::Moved moved) {
  return [moved = std::move(moved)](const error_code& error, std::size_t count) { moved(error ? 0 : count); };
}

auto completion(Task task) {
  return [task = std::move(task)](const error_code& error) {
    if (error != asio::error::operation_aborted) task();
  };
}

}  // namespace

struct EventLoop::Impl {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> work{context.get_executor()};
};

EventLoop::EventLoop() : impl_(std::make_unique<Impl>()) {}
EventLoop::~EventLoop() = default;
void EventLoop::run() { impl_->context.run(); }
void EventLoop::post(Task task) { asio::post(impl_->context, std::move(task)); }
void EventLoop::stop() { impl_->context.stop(); }

struct Socket::Impl {
  explicit Impl(const Executor& executor) : socket(executor), alarm(executor) {}

  asio::basic_stream_socket<asio::generic::stream_protocol, Executor> socket;
  asio::basic_waitable_timer<Instant::clock, asio::wait_traits<Instant::clock>, Executor> alarm;
  error_code ignored;
};

Socket::Socket(EventLoop& loop, int descriptor) try
    : impl_(std::make_unique<Impl>(loop.impl_->context.get_executor())) {
  // The family matters only for endpoints, which are never asked for.
  impl_->socket.assign({AF_INET, IPPROTO_TCP}, descriptor);
} catch (...) {
  ::close(descriptor);
}

Socket::~Socket() = default;

void Socket::read_some(std::span<char> into, Moved moved) {
  impl_->socket.async_read_some(asio::mutable_buffer(into.data(), into.size()), completion(std::move(moved)));
}

void Socket::write_some(std::string_view bytes, Moved moved) {
  impl_->socket.async_write_some(asio::const_buffer(bytes.data(), bytes.size()),
                                 completion(std::move(moved)));
}

void Socket::when_readable(Task task) {
  impl_->socket.async_wait(asio::socket_base::wait_read, completion(std::move(task)));
}

void Socket::set_alarm(Instant time, Task task) {
  impl_->alarm.expires_at(time);
  impl_->alarm.async_wait(completion(std::move(task)));
}

void Socket::cancel_transfers() { impl_->socket.cancel(impl_->ignored); }
void Socket::end_sending() { impl_->socket.shutdown(asio::socket_base::shutdown_send, impl_->ignored); }
void Socket::reset_on_close() {
  impl_->socket.set_option(asio::socket_base::linger(true, 0), impl_->ignored);
}
int Socket::descriptor() { return impl_->socket.native_handle(); }

void Socket::close() {
  impl_->socket.close(impl_->ignored);
  impl_->alarm.cancel();
}

class RequestParser::Impl : public beast::http::basic_parser<true> {
 public:
  explicit Impl(ParsedRequest& into) : parsed_(into) {
    header_limit(std::numeric_limits<std::uint32_t>::max());
    body_limit(boost::none);
  }

  std::size_t feed(std::string_view bytes) {
    // Beast asserts that it has this much when it resumes the last chunk. A sound body always has.
    constexpr std::size_t kShortestEnding = 5;
    if (bytes.empty() || (parsed_.chunked && bytes.size() < kShortestEnding && starved_)) return 0;
    error_code error;
    const auto used = put(asio::const_buffer(bytes.data(), bytes.size()), error);
    starved_ = error == beast::http::error::need_more;
    if (error && !starved_) throw Malformed(error.message());
    return used;
  }

 private:
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb, Text method, Text target, int version, error_code&) override {
    parsed_.request.method = method;
    parsed_.request.target = target;
    parsed_.http_1_0 = version < 11;
  }

  void on_field_impl(beast::http::field field, Text name, Text value, error_code& error) override {
    // Trailers come after admission, so they must not pass for headers.
    if (parsed_.head_done) return;
    // Beast would take the body of any other coding for the next request.
    if (field == beast::http::field::transfer_encoding && !beast::iequals(value, "chunked")) {
      error = beast::http::error::bad_transfer_encoding;
    }
    auto& lowered = parsed_.request.headers.emplace_back(name, value).first;
    std::ranges::transform(lowered, lowered.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  }

  void on_header_impl(error_code&) override {
    parsed_.head_done = true;
    parsed_.keep_alive = keep_alive();
    parsed_.chunked = chunked();
    parsed_.announced_bytes = content_length().value_or(0);
  }

  void on_chunk_header_impl(std::uint64_t size, Text, error_code&) override {
    parsed_.announced_bytes +=
        std::min(size, std::numeric_limits<std::uint64_t>::max() - parsed_.announced_bytes);
  }

  std::size_t on_body_impl(Text bytes, error_code&) override {
    parsed_.request.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& length, error_code&) override {
    parsed_.request.body.reserve(length.value_or(0));
  }

  void on_finish_impl(error_code&) override { parsed_.done = true; }
  void on_response_impl(int, Text, int, error_code&) override {}

  ParsedRequest& parsed_;
  bool starved_ = false;
};

RequestParser::RequestParser(ParsedRequest& into) : impl_(std::make_unique<Impl>(into)) {}
RequestParser::~RequestParser() = default;
std::size_t RequestParser::feed(std::string_view bytes) { return impl_->feed(bytes); }

std::string_view reason_phrase(int status) {
  return beast::http::obsolete_reason(beast::http::int_to_status(static_cast<unsigned>(status)));
}

}  // namespace starflow::transport
