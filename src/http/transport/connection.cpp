#include "http/transport/connection.hpp"

#include <fmt/core.h>

#include <atomic>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/write.hpp>

#include "http/transport/message.hpp"

namespace starflow::transport {
namespace {

template <class Result = void>
using Task = asio::awaitable<Result, Executor>;
constexpr auto kAwait = asio::as_tuple(asio::use_awaitable_t<Executor>());

constexpr std::size_t kMilestoneBytes = std::size_t{64} << 10U;
constexpr std::size_t kWholeBodyExpectedAt = std::size_t{1} << 20U;
constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

class Connection : public Client, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, Socket accepted) : Client(std::move(accepted)), site_(site) {
    if (site.add(*this)) return;
    refusal = http_error(
        503, "overloaded",
        fmt::format("too many connections (the limit is {}); try again", site.options.max_connections));
  }

  static Task<> live(std::shared_ptr<Connection> self) {
    try {
      // GCC 12.2 lays out the frame wrongly if co_await stands in a condition.
      for (bool more = true; more;) more = co_await self->serve_one();
    } catch (...) {
      report_exception();
    }
    self->close();
    self->site_.remove(*self);
  }

 private:
  // Sees to it that a job gives exactly one answer, from any thread.
  class Reply {
   public:
    explicit Reply(Connection& connection)
        : loop_(connection.site_.loop), connection_(connection.weak_from_this()) {}
    Reply(const Reply&) = delete;
    Reply& operator=(const Reply&) = delete;
    ~Reply() {
      if (!sent_) send(http_error(500, "internal", "the server dropped the request without an answer"));
    }

    void send(HttpResponse response) {
      if (sent_.exchange(true)) return;
      asio::post(*loop_, [weak = connection_, response = std::move(response)]() mutable {
        if (const auto connection = weak.lock()) connection->take_answer(std::move(response));
      });
    }

   private:
    std::shared_ptr<asio::io_context> loop_;
    std::weak_ptr<Connection> connection_;
    std::atomic<bool> sent_ = false;
  };

  // Whether another request may follow.
  Task<bool> serve_one() {
    reader_.emplace(site_.options.max_request_bytes);
    enter(Phase::idle);
    co_await read_request();
    if (phase == Phase::closed) co_return false;
    const bool is_whole = reader_->is_done();
    const bool may_go_on = is_whole && reader_->keep_alive();
    const bool head_only = reader_->request().method == "HEAD";
    const bool has_chunks = reader_->knows_chunks();
    enter(Phase::handling);
    if (refusal) take_answer(*std::exchange(refusal, {}));
    if (!answer_) dispatch(reader_->release());
    reader_.reset();
    while (!answer_ && phase != Phase::closed) co_await bell.async_wait(kAwait);
    site_.count_body(*this, 0);
    if (phase == Phase::closed) co_return false;

    const bool keep_alive = may_go_on && !site_.stopping && (has_chunks || !answer_->stream);
    co_await write_answer(keep_alive, head_only, has_chunks);
    if (phase == Phase::closed) co_return false;
    if (keep_alive && !site_.stopping) co_return true;
    // To close with input unread would reset the connection, and the client could lose the answer.
    enter(Phase::draining);
    boost::system::error_code error;
    socket.shutdown(Socket::shutdown_send, error);
    while (!error && (!is_whole || !input_.empty()))
      error = std::get<0>(co_await socket.async_read_some(asio::buffer(scratch_), kAwait));
    co_return false;
  }

  // Ends with a whole request, a refusal, or a closed connection.
  Task<> read_request() {
    for (std::size_t milestone = 0; !refusal && phase != Phase::closed;) {
      if (phase == Phase::idle) input_.erase(0, input_.find_first_not_of("\r\n"));
      if (phase == Phase::idle && !input_.empty()) enter(Phase::head);
      const bool had_head = reader_->has_head();
      parse();
      if (refusal || reader_->is_done()) co_return;
      if (reader_->has_head() && reader_->body().size() >= milestone) {
        milestone = reader_->body().size() + kMilestoneBytes;
        enter(Phase::body);
      }
      if (!had_head && reader_->expects_continue())
        co_await asio::async_write(socket, asio::buffer(kContinue), kAwait);
      if (!site_.has_room_for_more(*this)) co_await wait_for_room();
      if (refusal) co_return;
      const auto [error, count] = co_await socket.async_read_some(asio::buffer(scratch_), kAwait);
      input_.append(scratch_.data(), count);
      if (error && phase == Phase::idle) close();
      if (error && !refusal) refusal = malformed_http("the request was cut short");
    }
  }

  Task<> wait_for_room() {
    if (phase == Phase::body) enter(Phase::waiting_for_room);
    while (phase == Phase::waiting_for_room && !site_.has_room_for_more(*this))
      co_await bell.async_wait(kAwait);
    enter(Phase::body);
  }

  void parse() {
    refusal = reader_->take(input_, site_.handler.admit);
    // Not before, since a length that is only announced must cost nothing.
    if (reader_->body().size() >= kWholeBodyExpectedAt) reader_->reserve_announced();
    site_.count_body(*this, reader_->body().size());
  }

  void dispatch(HttpRequest request) {
    const auto reply = std::make_shared<Reply>(*this);
    const bool is_heavy = request.body.size() > kFreeBytes || is_compressed(request);
    const Lane lane = is_heavy             ? Lane::heavy
                      : site_.handler.lane ? site_.handler.lane(request)
                                           : Lane::ordinary;
    if (lane != Lane::immediate && site_.is_crowded(lane))
      return reply->send(http_error(503, "overloaded", "too many requests are queued; try again"));
    auto job = [&site = site_, request = std::move(request), reply]() mutable {
      try {
        if (auto refused = inflate_body(request, site.options.max_request_bytes))
          return reply->send(std::move(*refused));
        site.handler.handle(std::move(request),
                            [reply](HttpResponse response) { reply->send(std::move(response)); });
      } catch (...) {
        reply->send(report_exception());
      }
    };
    if (lane == Lane::immediate) return job();
    site_.run(lane, std::move(job));
  }

  // The next piece comes as an answer of its own, with the rest of the stream, or as an error.
  void fetch_piece(std::function<bool(std::string&)> stream) {
    enter(Phase::handling);
    site_.run(Lane::ordinary, [stream = std::move(stream), reply = std::make_shared<Reply>(*this)]() mutable {
      try {
        HttpResponse piece;
        if (stream(piece.body)) piece.stream = std::move(stream);
        reply->send(std::move(piece));
      } catch (...) {
        reply->send(report_exception());
      }
    });
  }

  void take_answer(HttpResponse response) {
    if (phase == Phase::closed) return;
    site_.count_unsent(*this, response.body.size());
    answer_ = std::move(response);
    bell.cancel();
  }

  Task<> write_answer(bool keep_alive, bool head_only, bool has_chunks) {
    Response response = response_head(*answer_, keep_alive, has_chunks);
    beast::response_serializer<beast::buffer_body> serializer(response);
    head_only = head_only || has_no_body(answer_->status);
    serializer.split(head_only || answer_->stream);
    const auto is_done = [&] { return head_only ? serializer.is_header_done() : serializer.is_done(); };
    for (boost::system::error_code error; phase != Phase::closed; error = {}) {
      std::string& piece = answer_->body;
      // An empty chunk would end the body.
      response.body() = {piece.empty() ? nullptr : piece.data(), piece.size(), answer_->stream != nullptr};
      while (!error && !is_done()) {
        enter(Phase::writing);
        error = std::get<0>(co_await beast::async_write_some(socket, serializer, kAwait));
      }
      auto rest = std::exchange(answer_, {})->stream;
      site_.count_unsent(*this, 0);
      if (!error) co_return;
      if (error != beast::error::need_buffer || phase == Phase::closed) break;
      fetch_piece(std::move(rest));
      while (!answer_ && phase != Phase::closed) co_await bell.async_wait(kAwait);
      if (answer_ && answer_->status != 200) break;
    }
    close();
  }

  Site& site_;
  std::array<char, kFreeBytes> scratch_{};
  std::string input_;
  std::optional<RequestReader> reader_;
  std::optional<HttpResponse> answer_;
};

}  // namespace

void serve_connection(Site& site, Socket socket) {
  asio::co_spawn(site.loop->get_executor(),
                 Connection::live(std::make_shared<Connection>(site, std::move(socket))), asio::detached);
}

}  // namespace starflow::transport
