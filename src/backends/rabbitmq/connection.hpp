// One logged-in AMQP connection, used by one thread.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "backends/rabbitmq/frames.hpp"
#include "backends/rabbitmq/socket.hpp"

namespace starflow::rabbitmq {

/// The broker closed a channel. The connection goes on.
struct Refused : Unavailable {
  explicit Refused(const amqp_channel_close_t& close);
  int code;
};

/// The broker answers, but not about this queue. The connection goes on.
struct Unreachable : Unavailable {
  using Unavailable::Unavailable;
};

/// Failures throw Lost.
class Connection {
 public:
  /// `handler` gets whatever is not the answer to a call; it may send, but not call. `heard_at` is kept at
  /// the last time that anything came. Nothing is read while `is_full`, so the broker has to keep it.
  Connection(const Endpoint& endpoint, std::string_view name, Waiter& waiter, std::atomic<Instant>& heard_at,
             FrameReader::Handler handler, std::function<bool()> is_full);

  /// Sends what it can, waits for bytes, a wake or the deadline, handles what came, and keeps up heartbeats.
  void turn(Instant deadline);

  /// What is written here goes out with the next turns.
  FrameWriter& output() { return writer_; }

  template <class Fields>
  void send(Channel channel, Method method, Fields fields) {
    writer_.method(channel, method, &fields);
  }

  /// Takes turns until the method's answer comes. Throws Refused if the channel is closed instead.
  template <class Fields>
  void call(Channel channel, Method method, Fields fields, const FrameReader::Handler& on_answer = {}) {
    send(channel, method, fields);
    // Every method that we call is numbered just before its answer.
    await(channel, method + 1, on_answer);
  }

  /// A passive declare on the spare channel. For a queue whose node is lost, RabbitMQ 4 takes a minute to
  /// answer, so this throws Unreachable after a few seconds and leaves that channel to wait.
  void inspect(std::string_view queue, const FrameReader::Handler& on_answer);

  Channel open_channel();
  void close_channel(Channel channel);
  /// A channel for calls that leave nothing on it, opened again after a refusal.
  Channel spare_channel();

  /// Returns when the broker has taken all that was written.
  void close();

 private:
  struct Awaited {
    Channel channel;
    Method method;
    FrameReader::Handler on_answer;
    bool ended = false;
    std::optional<Refused> refusal;
  };

  void log_in(const Endpoint& endpoint, std::string_view name);
  void await(Channel channel, Method method, const FrameReader::Handler& on_answer);
  /// False if the time runs out.
  bool await_for(std::chrono::milliseconds time, Awaited awaited);
  bool take_late_answer(const Incoming& incoming);
  void dispatch(Incoming& incoming);
  void flush();
  void read_available();

  Waiter& waiter_;
  std::atomic<Instant>& heard_at_;
  FrameReader::Handler handler_;
  std::function<bool()> is_full_;
  std::chrono::milliseconds heartbeat_;
  Socket socket_;
  FrameWriter writer_;
  FrameReader reader_;
  std::string read_buffer_ = std::string(kMaxFrameBytes, '\0');
  /// Never, until heartbeats are agreed.
  Instant beat_at_ = Instant::max();
  Instant had_room_at_ = steady_now();
  std::optional<Awaited> awaited_;
  std::set<Channel> channels_;
  /// The inspections that were given up, and the queues whose last one was.
  std::map<Channel, std::string> unanswered_;
  std::set<std::string, std::less<>> slow_queues_;
  Channel last_channel_ = UINT16_MAX;
  Channel spare_ = 0;
};

}  // namespace starflow::rabbitmq
