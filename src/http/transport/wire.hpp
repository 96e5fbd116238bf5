// What the transport needs of Asio and Beast, as plain classes, so that they are compiled once.
#pragma once

#include <chrono>
#include <span>

#include "http/transport/server.hpp"

namespace starflow::transport {

using Task = std::function<void()>;
using Instant = std::chrono::steady_clock::time_point;

inline Instant from_now(Millis span) {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(span);
}

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  /// Runs until `stop`. A task's exception passes through, and `run` may then be called again.
  void run();
  // These two may be called from any thread.
  void post(Task task);
  void stop();

 private:
  friend class Socket;
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// A socket with an alarm. For the loop's thread only.
class Socket {
 public:
  /// Gets the number of bytes moved: 0 at the end of the stream, on an error, or when cancelled.
  using Moved = std::function<void(std::size_t)>;

  /// Owns the descriptor, even if it throws.
  Socket(EventLoop& loop, int descriptor);
  ~Socket();

  void read_some(std::span<char> into, Moved moved);
  void write_some(std::string_view bytes, Moved moved);
  void when_readable(Task task);
  /// Replaces the last alarm, which still rings if it was already due.
  void set_alarm(Instant time, Task task);
  void cancel_transfers();
  void end_sending();
  /// Makes `close` reset the connection, so that the peer cannot mistake it for a proper end.
  void reset_on_close();
  void close();
  /// Negative once closed.
  int descriptor();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

struct ParsedRequest {
  HttpRequest request;
  bool head_done = false;
  bool done = false;
  bool http_1_0 = false;
  bool keep_alive = false;
  bool chunked = false;
  /// The body's length, as far as it has been announced.
  std::uint64_t announced_bytes = 0;
};

/// Parses one request, with no I/O and no limits.
class RequestParser {
 public:
  explicit RequestParser(ParsedRequest& into);
  ~RequestParser();

  /// Takes one piece at most (the head, a chunk's size, or body) and returns the bytes used: 0 if it needs
  /// more. Throws Malformed.
  std::size_t feed(std::string_view bytes);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

std::string_view reason_phrase(int status);

}  // namespace starflow::transport
