// What a server's connections share: places, threads and bytes, and who must give way when one runs out.
// For the I/O thread only.
#pragma once

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>

#include "http/transport/server.hpp"

namespace starflow::transport {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Socket = asio::ip::tcp::socket::rebind_executor<Executor>::other;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;
using Instant = Timer::time_point;

/// A body or a response of this size is not counted, so it never waits for room.
inline constexpr std::size_t kFreeBytes = std::size_t{16} << 10U;

/// A connection, as far as the site rules it.
struct Client {
  enum class Phase { idle, head, body, waiting_for_room, handling, writing, draining, closed };

  explicit Client(Socket accepted)
      : socket(std::move(accepted)), bell(socket.get_executor(), Instant::max()) {}
  void enter(Phase next);
  /// Ends the reading of its request, with this answer.
  void interrupt(HttpResponse answer);
  void close();

  Socket socket;
  /// Cancelled, to wake the connection.
  Timer bell;
  Phase phase = Phase::idle;
  /// When the client last got anywhere.
  Instant since = Timer::clock_type::now();
  std::optional<HttpResponse> refusal;
  std::size_t body_bytes = 0;
  std::size_t unsent_bytes = 0;
};

class Site {
 public:
  Site(HttpOptions given, HttpHandler handlers);

  /// Closes the client that has been silent longest, if that makes room. False if all are being answered.
  bool add(Client& client);
  void remove(Client& client);
  const std::vector<Client*>& clients() const { return clients_; }

  void count_body(Client& client, std::size_t bytes);
  void count_unsent(Client& client, std::size_t bytes);
  /// The oldest body may always grow, so that bodies never all wait for each other. It may be slow, so while
  /// none is being handled, the largest of the others may too.
  bool has_room_for_more(const Client& client) const;

  bool is_crowded(Lane lane) { return line_of(lane).jobs.size() >= options.max_queued && !can_start(lane); }
  /// Runs the job on a worker, in its turn. It must not throw.
  void run(Lane lane, std::function<void()> job);
  void drop_jobs();
  /// From another thread, after the loop has ended.
  void await_jobs() { workers_.join(); }

  const HttpOptions options;
  const HttpHandler handler;
  /// Shared with answers, which may come after the server has gone.
  const std::shared_ptr<asio::io_context> loop = std::make_shared<asio::io_context>(1);
  bool stopping = false;

 private:
  struct Line {
    std::size_t workers = 0;
    std::size_t running = 0;
    std::deque<std::function<void()>> jobs;
  };

  Line& line_of(Lane lane) { return lines_.at(static_cast<std::size_t>(lane)); }
  bool can_start(Lane lane);
  void start_jobs();
  void review_later();
  void review();

  std::vector<Client*> clients_;
  /// Those whose body is counted, oldest first.
  std::vector<Client*> senders_;
  std::size_t body_bytes_ = 0;
  std::size_t unsent_bytes_ = 0;
  std::array<Line, 4> lines_;
  Timer reviews_{loop->get_executor()};
  bool reviewing_ = false;
  asio::thread_pool workers_;
};

}  // namespace starflow::transport
