// One client: reads a request, has it handled, writes the answer, and goes round again.
#pragma once

#include <array>

#include "http/transport/message.hpp"
#include "http/transport/threads.hpp"

namespace starflow::transport {

class Connection;

/// What a server's connections share.
struct Site {
  HttpOptions options;
  HttpHandler handler;
  std::shared_ptr<Inbox> inbox;
  std::function<void(const std::shared_ptr<Connection>&)> on_closed;
  Workers workers;
  // For the I/O thread only.
  std::size_t buffered_bytes = 0;
  bool stopping = false;
};

/// For the I/O thread only. Other threads hold weak pointers, and come back through the inbox.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, EventLoop& loop, int descriptor) : site_(site), socket_(loop, descriptor) {}

  void await_request();
  /// Sends the response and closes, whatever has been read.
  void refuse(HttpResponse response);
  void close_if_idle();
  void abort();

 private:
  enum class State { idle, head, body, handling, writing, draining, closed };
  using Step = void (Connection::*)();
  class Reply;

  void read();
  void on_read(std::size_t count);
  void parse();
  std::optional<HttpResponse> take_input();
  std::optional<HttpResponse> admit();
  std::optional<HttpResponse> reserve_body();
  void release_body();
  void await_body();
  void dispatch();

  void answer(HttpResponse response);
  void append_body(std::string_view bytes);
  void write(Step then, std::size_t offset = 0);
  void fetch_chunk();
  void on_chunk(std::string_view chunk, bool more);
  void finish_response();
  void close();

  void enter(State state, Millis timeout);
  void set_alarm();
  void on_alarm();

  Site& site_;
  Socket socket_;
  State state_ = State::handling;
  Instant deadline_;
  Instant alarm_ = Instant::max();
  // Tells the current read from one that was given up.
  unsigned read_number_ = 0;

  std::array<char, 16384> scratch_{};
  std::string input_;
  ParsedRequest parsed_;
  std::optional<RequestParser> parser_;
  std::size_t head_bytes_ = 0;
  std::size_t reserved_bytes_ = 0;
  std::size_t next_milestone_ = 0;
  std::size_t drained_bytes_ = 0;

  bool head_only_ = false;
  bool keep_alive_ = false;
  Framing framing_ = Framing::none;
  std::string output_;
  std::shared_ptr<std::function<bool(std::string&)>> stream_;
};

}  // namespace starflow::transport
