#include "backends/rabbitmq/connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "model/text.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::chrono::seconds kAnswerTime{30};
/// So that a flood of deliveries cannot hold up acknowledgements.
constexpr int kReadsPerTurn = 16;
/// No wake comes through during a call.
constexpr std::chrono::milliseconds kLookForRoomEvery{20};
constexpr std::size_t kMaxReplyBytes = 400;

amqp_table_entry_t capability(std::string_view name) {
  return {bytes_of(name), {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
}

std::string closing_cause(const amqp_connection_close_t& close) {
  const std::string said = printable(text_of(close.reply_text), kMaxReplyBytes);
  if (close.reply_code == AMQP_ACCESS_REFUSED)
    return "the login was refused; check the user name and password";
  if (close.reply_code == AMQP_NOT_ALLOWED)
    return said + "; check the vhost, and the user's permissions on it";
  return "the broker closed the connection: " + said;
}

constexpr std::chrono::seconds kLongestWithoutRoom{30};
constexpr std::chrono::milliseconds kInspectionTime{4000};
constexpr std::chrono::milliseconds kTimeForASlowQueue{200};

}  // namespace

Refused::Refused(const amqp_channel_close_t& close)
    : Unavailable("RabbitMQ refused: " + printable(text_of(close.reply_text), kMaxReplyBytes)),
      code(close.reply_code) {}

Connection::Connection(const Endpoint& endpoint, std::string_view name, Waiter& waiter,
                       std::atomic<Instant>& heard_at, FrameReader::Handler handler,
                       std::function<bool()> is_full)
    : waiter_(waiter),
      heard_at_(heard_at),
      handler_(std::move(handler)),
      is_full_(std::move(is_full)),
      heartbeat_(endpoint.heartbeat),
      socket_(endpoint, waiter),
      reader_([this](Incoming& incoming) { dispatch(incoming); }, endpoint.longest_body) {
  heard_at_ = steady_now();
  log_in(endpoint, name);
}

void Connection::log_in(const Endpoint& endpoint, std::string_view name) {
  writer_.protocol_header();
  await(0, AMQP_CONNECTION_START_METHOD, {});

  // The broker tells of these events only if asked to.
  std::array capabilities{capability("authentication_failure_close"), capability("basic.nack"),
                          capability("connection.blocked"), capability("consumer_cancel_notify")};
  std::array properties{text_entry("product", "Starflow"), text_entry("connection_name", name),
                        amqp_table_entry_t{bytes_of("capabilities"),
                                           {AMQP_FIELD_KIND_TABLE, {.table = table_of(capabilities)}}}};
  const std::string credentials = '\0' + endpoint.user + '\0' + endpoint.password;
  send(0, AMQP_CONNECTION_START_OK_METHOD,
       amqp_connection_start_ok_t{table_of(properties), bytes_of("PLAIN"), bytes_of(credentials),
                                  bytes_of("en_US")});

  std::uint32_t frame_bytes = kMaxFrameBytes;
  await(0, AMQP_CONNECTION_TUNE_METHOD, [&](const Incoming& incoming) {
    const auto& tune = incoming.fields<amqp_connection_tune_t>();
    if (tune.channel_max != 0) last_channel_ = tune.channel_max;
    if (tune.frame_max != 0)
      frame_bytes = std::clamp<std::uint32_t>(tune.frame_max, AMQP_FRAME_MIN_SIZE, frame_bytes);
  });
  writer_.limit_frames(frame_bytes);
  send(0, AMQP_CONNECTION_TUNE_OK_METHOD,
       amqp_connection_tune_ok_t{last_channel_, frame_bytes,
                                 static_cast<std::uint16_t>(endpoint.heartbeat.count())});
  beat_at_ = steady_now() + heartbeat_ / 2;
  call(0, AMQP_CONNECTION_OPEN_METHOD, amqp_connection_open_t{.virtual_host = bytes_of(endpoint.vhost)});
}

void Connection::turn(Instant deadline) {
  if (const Instant now = steady_now(); now >= beat_at_) {
    if (writer_.unsent().empty()) writer_.heartbeat();
    beat_at_ = now + heartbeat_ / 2;
  }
  flush();
  const auto silent_at = [&] { return heard_at_.load() + 2 * heartbeat_; };
  const bool full = is_full_();
  if (!full) had_room_at_ = steady_now();
  // What one stuck receiver holds must not keep the other queues from theirs.
  if (steady_now() - had_room_at_ > kLongestWithoutRoom)
    throw Lost("what it has delivered is not being dealt with");
  if (full) deadline = std::min(deadline, steady_now() + kLookForRoomEvery);
  const int events = (full ? 0 : POLLIN) | (writer_.unsent().empty() ? 0 : POLLOUT);
  const int came = waiter_.wait(socket_.fd(), events, std::min({deadline, beat_at_, silent_at()}));
  if (full && (came & (POLLERR | POLLHUP)) != 0)
    throw Lost("the broker closed the connection while it was not read");
  if (full) heard_at_ = steady_now();
  if (came != 0) read_available();
  if (steady_now() >= silent_at()) throw Lost("the broker does not answer");
}

void Connection::flush() {
  while (!writer_.unsent().empty()) {
    const std::size_t count = socket_.write(writer_.unsent());
    if (count == 0) return;
    writer_.mark_sent(count);
  }
}

void Connection::read_available() {
  // The buffer holds a whole TLS record, so stopping early leaves nothing that polling would miss.
  for (int i = 0; i < kReadsPerTurn && !is_full_(); ++i) {
    had_room_at_ = steady_now();
    const std::size_t count = socket_.read(read_buffer_);
    if (count == 0) return;
    heard_at_ = steady_now();
    reader_.feed({read_buffer_.data(), count});
  }
}

void Connection::await(Channel channel, Method method, const FrameReader::Handler& on_answer) {
  if (!await_for(kAnswerTime, {channel, method, on_answer}))
    throw Lost(fmt::format("no {} came in time", amqp_method_name(method)));
}

bool Connection::await_for(std::chrono::milliseconds time, Awaited awaited) {
  awaited_ = std::move(awaited);
  for (Instant deadline = steady_now() + time; !awaited_->ended;) {
    if (is_full_()) deadline = steady_now() + time;
    if (steady_now() >= deadline) return awaited_.reset(), false;
    turn(deadline);
  }
  const auto refusal = std::exchange(awaited_, std::nullopt)->refusal;
  if (refusal) throw Refused(*refusal);
  return true;
}

void Connection::inspect(std::string_view queue, const FrameReader::Handler& on_answer) {
  const auto is_this_queue = [&](const auto& asked) { return asked.second == queue; };
  for (int tries = 0; tries < 2 && std::ranges::none_of(unanswered_, is_this_queue); ++tries) {
    const auto time = slow_queues_.erase(std::string(queue)) > 0 ? kTimeForASlowQueue : kInspectionTime;
    const Channel channel = spare_channel();
    send(channel, AMQP_QUEUE_DECLARE_METHOD, amqp_queue_declare_t{.queue = bytes_of(queue), .passive = 1});
    if (await_for(time, {channel, AMQP_QUEUE_DECLARE_OK_METHOD, on_answer})) return;
    unanswered_.emplace(std::exchange(spare_, 0), queue);
    // If it was the whole broker that did not answer, the late answer comes with this one.
    spare_channel();
  }
  slow_queues_.emplace(queue);
  throw Unreachable(
      fmt::format("RabbitMQ does not answer for the queue {}; its node may be down", printable(queue)));
}

bool Connection::take_late_answer(const Incoming& incoming) {
  const auto asked = unanswered_.find(incoming.channel);
  if (asked == unanswered_.end()) return false;
  if (incoming.method == AMQP_QUEUE_DECLARE_OK_METHOD) {
    slow_queues_.erase(asked->second);
    asked->second.clear();
    send(incoming.channel, AMQP_CHANNEL_CLOSE_METHOD, amqp_channel_close_t{.reply_code = AMQP_REPLY_SUCCESS});
    return true;
  }
  if (incoming.method == AMQP_CHANNEL_CLOSE_METHOD)
    send(incoming.channel, AMQP_CHANNEL_CLOSE_OK_METHOD, amqp_channel_close_ok_t{});
  channels_.erase(incoming.channel);
  unanswered_.erase(asked);
  return true;
}

void Connection::dispatch(Incoming& incoming) {
  if (incoming.method == AMQP_CONNECTION_CLOSE_METHOD) {
    throw Lost(closing_cause(incoming.fields<amqp_connection_close_t>()));
  }
  if (take_late_answer(incoming)) return;
  const bool awaited = awaited_ && !awaited_->ended && awaited_->channel == incoming.channel;
  if (incoming.method == AMQP_CHANNEL_CLOSE_METHOD) {
    send(incoming.channel, AMQP_CHANNEL_CLOSE_OK_METHOD, amqp_channel_close_ok_t{});
    channels_.erase(incoming.channel);
    if (incoming.channel == spare_) spare_ = 0;
    if (awaited) {
      awaited_->refusal.emplace(incoming.fields<amqp_channel_close_t>());
      awaited_->ended = true;
    }
  } else if (awaited && incoming.method == awaited_->method) {
    awaited_->ended = true;
    if (awaited_->on_answer) awaited_->on_answer(incoming);
    return;
  }
  handler_(incoming);
}

Channel Connection::open_channel() {
  if (channels_.size() >= last_channel_)
    throw Unavailable("RabbitMQ allows no more channels; raise its channel_max");
  Channel channel = 1;
  while (!channels_.insert(channel).second) ++channel;
  call(channel, AMQP_CHANNEL_OPEN_METHOD, amqp_channel_open_t{});
  return channel;
}

void Connection::close_channel(Channel channel) {
  call(channel, AMQP_CHANNEL_CLOSE_METHOD, amqp_channel_close_t{.reply_code = AMQP_REPLY_SUCCESS});
  channels_.erase(channel);
}

Channel Connection::spare_channel() {
  if (spare_ == 0) spare_ = open_channel();
  return spare_;
}

void Connection::close() {
  call(0, AMQP_CONNECTION_CLOSE_METHOD, amqp_connection_close_t{.reply_code = AMQP_REPLY_SUCCESS});
}

}  // namespace starflow::rabbitmq
