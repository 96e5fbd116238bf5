#include "http/transport/connection.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <atomic>

#include "model/error.hpp"

namespace starflow::transport {
namespace {

constexpr std::size_t kMaxHeadBytes = std::size_t{32} << 10U;
constexpr std::size_t kMilestoneBytes = std::size_t{64} << 10U;
// What is read and thrown away after a refusal, beyond twice the largest request.
constexpr std::size_t kDrainBytes = std::size_t{64} << 20U;
constexpr Millis kDrainTime = 10'000;

HttpResponse malformed_http(std::string_view cause) {
  return http_error(400, "bad_request", fmt::format("malformed HTTP: {}", cause));
}

bool expects_continue(const ParsedRequest& parsed) {
  return !parsed.http_1_0 &&
         strcasecmp(std::string(parsed.request.header("expect")).c_str(), "100-continue") == 0;
}

}  // namespace

// Sees to it that a request gets exactly one answer.
class Connection::Reply {
 public:
  explicit Reply(Connection& connection)
      : inbox_(connection.site_.inbox), connection_(connection.weak_from_this()) {}

  ~Reply() {
    try {
      if (!sent_) send(http_error(500, "internal", "the server dropped the request without an answer"));
    } catch (...) {
      report_exception();
    }
  }

  void send(HttpResponse response) {
    if (sent_.exchange(true)) return;
    inbox_->post([weak = connection_, response = std::move(response)]() mutable {
      if (const auto connection = weak.lock()) connection->answer(std::move(response));
    });
  }

 private:
  std::shared_ptr<Inbox> inbox_;
  std::weak_ptr<Connection> connection_;
  std::atomic<bool> sent_ = false;
};

void Connection::await_request() {
  parsed_ = {};
  parser_.emplace(parsed_);
  head_bytes_ = 0;
  next_milestone_ = 0;
  head_only_ = false;
  enter(State::idle, site_.options.idle_timeout);
  parse();
}

void Connection::read() {
  socket_.read_some(scratch_, [self = shared_from_this(), number = ++read_number_](std::size_t count) {
    if (number == self->read_number_) self->on_read(count);
  });
}

void Connection::on_read(std::size_t count) {
  if (state_ == State::draining) {
    drained_bytes_ += count;
    return count == 0 || drained_bytes_ > kDrainBytes + 2 * site_.options.max_request_bytes ? close()
                                                                                            : read();
  }
  if (count == 0)
    return state_ == State::idle ? close() : refuse(malformed_http("the request was cut short"));
  input_.append(scratch_.data(), count);
  parse();
}

void Connection::parse() {
  if (state_ == State::idle && input_.empty()) return read();
  const bool had_head = parsed_.head_done;
  std::optional<HttpResponse> early;
  try {
    early = take_input();
  } catch (...) {
    early = report_exception();
  }
  if (early) return answer(std::move(*early));
  if (parsed_.done) return dispatch();
  if (!parsed_.head_done) {
    if (state_ == State::idle) enter(State::head, site_.options.header_timeout);
    return read();
  }
  if (had_head || !expects_continue(parsed_)) return await_body();
  output_ = "HTTP/1.1 100 Continue\r\n\r\n";
  write(&Connection::await_body);
}

// Gives a response if the request is to go no further.
std::optional<HttpResponse> Connection::take_input() {
  std::string_view rest = input_;
  std::optional<HttpResponse> early;
  for (std::size_t used = 1; used > 0 && !early && !parsed_.done;) {
    const bool in_head = !parsed_.head_done;
    try {
      used = parser_->feed(rest);
    } catch (const Malformed& error) {
      return malformed_http(error.what());
    }
    rest.remove_prefix(used);
    if (in_head) {
      head_bytes_ += used;
      head_only_ = parsed_.request.method == "HEAD";
    }
    // Bytes that the parser leaves are an unfinished header, chunk size or trailer.
    if (std::max(head_bytes_, used > 0 ? 0 : rest.size() + (in_head ? head_bytes_ : 0)) > kMaxHeadBytes) {
      parsed_.keep_alive = false;
      return http_error(431, "headers_too_large",
                        fmt::format("the request's headers exceed {} bytes", kMaxHeadBytes));
    }
    if (in_head && parsed_.head_done) early = admit();
    if (!early) early = reserve_body();
  }
  input_.erase(0, input_.size() - rest.size());
  return early;
}

std::optional<HttpResponse> Connection::admit() {
  const auto& request = parsed_.request;
  if (std::ranges::count_if(request.headers, [](const auto& header) { return header.first == "host"; }) > 1) {
    parsed_.keep_alive = false;
    return malformed_http("more than one Host header");
  }
  try {
    return site_.handler.admit ? site_.handler.admit(request) : std::nullopt;
  } catch (...) {
    return report_exception();
  }
}

std::optional<HttpResponse> Connection::reserve_body() {
  const auto& options = site_.options;
  if (parsed_.announced_bytes > options.max_request_bytes) {
    return http_error(
        413, "too_large",
        fmt::format("the request's body exceeds the limit of {} bytes", options.max_request_bytes));
  }
  const std::size_t more = parsed_.announced_bytes - reserved_bytes_;
  if (more > options.max_buffered_bytes - site_.buffered_bytes) {
    return http_error(503, "overloaded", "too many request bytes are buffered; try again");
  }
  reserved_bytes_ += more;
  site_.buffered_bytes += more;
  return std::nullopt;
}

void Connection::release_body() {
  site_.buffered_bytes -= std::exchange(reserved_bytes_, 0);
  std::string().swap(parsed_.request.body);
}

void Connection::await_body() {
  if (parsed_.request.body.size() >= next_milestone_) {
    next_milestone_ = parsed_.request.body.size() + kMilestoneBytes;
    enter(State::body, site_.options.body_timeout);
  }
  read();
}

void Connection::dispatch() {
  state_ = State::handling;
  const auto& handler = site_.handler;
  bool quick = false;
  try {
    quick = handler.quick && handler.quick(parsed_.request);
  } catch (...) {
    return answer(report_exception());
  }
  if (!quick && site_.workers.load() >= site_.options.workers + site_.options.max_queued) {
    return answer(http_error(503, "overloaded", "too many requests are queued; try again"));
  }
  auto call = [&handler, request = std::move(parsed_.request),
               reply = std::make_shared<Reply>(*this)]() mutable {
    try {
      handler.handle(std::move(request),
                     [reply](HttpResponse response) { reply->send(std::move(response)); });
    } catch (...) {
      reply->send(report_exception());
    }
  };
  if (quick) return call();
  site_.workers.submit(std::move(call));
}

void Connection::refuse(HttpResponse response) {
  ++read_number_;
  socket_.cancel_transfers();
  parsed_.keep_alive = false;
  answer(std::move(response));
}

void Connection::answer(HttpResponse response) {
  if (state_ == State::closed) return;
  release_body();
  framing_ = Framing::length;
  if (response.stream) framing_ = parsed_.http_1_0 ? Framing::until_close : Framing::chunks;
  if (response.status == 204 || response.status == 304) framing_ = Framing::none;
  keep_alive_ = parsed_.done && parsed_.keep_alive && framing_ != Framing::until_close && !site_.stopping;
  output_ = response_head(response, framing_, keep_alive_);
  if (head_only_ || framing_ == Framing::none) return write(&Connection::finish_response);
  append_body(response.body);
  if (!response.stream) return write(&Connection::finish_response);
  stream_ = std::make_shared<decltype(response.stream)>(std::move(response.stream));
  write(&Connection::fetch_chunk);
}

void Connection::append_body(std::string_view bytes) {
  if (framing_ == Framing::chunks) return append_chunk(output_, bytes);
  output_ += bytes;
}

void Connection::write(Step then, std::size_t offset) {
  if (offset == output_.size()) {
    std::string().swap(output_);
    return (this->*then)();
  }
  enter(State::writing, site_.options.write_timeout);
  socket_.write_some(std::string_view(output_).substr(offset),
                     [self = shared_from_this(), then, offset](std::size_t count) {
                       if (count == 0 || self->state_ == State::closed) return self->close();
                       self->write(then, offset + count);
                     });
}

// Exempt from max_queued: the response has begun, and a connection asks for one chunk at a time.
void Connection::fetch_chunk() {
  state_ = State::handling;
  site_.workers.submit([stream = stream_, inbox = site_.inbox, weak = weak_from_this()] {
    std::string chunk;
    std::optional<bool> more;
    try {
      more = (*stream)(chunk);
    } catch (...) {
      report_exception();
    }
    inbox->post([weak, chunk = std::move(chunk), more] {
      if (const auto self = weak.lock()) more ? self->on_chunk(chunk, *more) : self->abort();
    });
  });
}

void Connection::on_chunk(std::string_view chunk, bool more) {
  if (state_ == State::closed) return;
  append_body(chunk);
  if (more) return write(&Connection::fetch_chunk);
  if (framing_ == Framing::chunks) output_ += "0\r\n\r\n";
  stream_.reset();
  write(&Connection::finish_response);
}

void Connection::finish_response() {
  if (keep_alive_ && !site_.stopping) return await_request();
  if (parsed_.done && input_.empty()) return close();
  // To close with input unread would reset the connection, and the client could lose the response.
  socket_.end_sending();
  enter(State::draining, std::min(kDrainTime, site_.options.body_timeout));
  read();
}

void Connection::close_if_idle() {
  if (state_ == State::idle) close();
}

void Connection::abort() {
  if (state_ != State::draining) socket_.reset_on_close();
  close();
}

void Connection::close() {
  if (std::exchange(state_, State::closed) == State::closed) return;
  ++read_number_;
  release_body();
  stream_.reset();
  socket_.close();
  site_.on_closed(shared_from_this());
}

// The alarm is moved only to ring sooner, so a busy connection seldom touches it.
void Connection::enter(State state, Millis timeout) {
  state_ = state;
  deadline_ = from_now(timeout);
  if (deadline_ < alarm_) set_alarm();
}

void Connection::set_alarm() {
  alarm_ = deadline_;
  socket_.set_alarm(alarm_, [self = shared_from_this()] { self->on_alarm(); });
}

void Connection::on_alarm() {
  alarm_ = Instant::max();
  if (state_ == State::handling || state_ == State::closed) return;
  if (from_now(0) < deadline_) return set_alarm();
  if (state_ == State::head)
    return refuse(http_error(408, "timeout", "the request's headers came too slowly"));
  if (state_ == State::body) return refuse(http_error(408, "timeout", "the request's body came too slowly"));
  state_ == State::writing ? abort() : close();
}

}  // namespace starflow::transport
