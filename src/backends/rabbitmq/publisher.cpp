#include "backends/rabbitmq/publisher.hpp"

#include <fmt/core.h>

#include <charconv>

#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow::rabbitmq {
namespace {

constexpr std::chrono::seconds kConfirmTime{60};

/// From "message size 9 is larger than configured max size 8".
std::optional<std::size_t> size_limit_in(std::string_view refusal) {
  constexpr std::string_view kBefore = "max size ";
  const auto at = refusal.find(kBefore);
  if (at == std::string_view::npos) return std::nullopt;
  std::size_t limit = 0;
  const auto result =
      std::from_chars(refusal.data() + at + kBefore.size(), refusal.data() + refusal.size(), limit);
  return result.ec == std::errc() ? std::optional(limit) : std::nullopt;
}

}  // namespace

Publisher::Publisher(const Endpoint& endpoint) : link_(endpoint, "publishing", *this) { link_.start(); }

std::vector<Verdict> Publisher::send(std::span<const Message* const> messages) {
  const auto batch = std::make_shared<Batch>(messages.size());
  const auto done = batch->done.get_future();
  link_.run([&](Connection& connection) { write(connection, messages, batch); });
  done.wait();
  return std::move(batch->verdicts);
}

void Publisher::write(Connection& connection, std::span<const Message* const> messages,
                      const std::shared_ptr<Batch>& batch) {
  if (channel_ == 0 && !blocked_) {
    const Channel channel = connection.open_channel();
    connection.call(channel, AMQP_CONFIRM_SELECT_METHOD, amqp_confirm_select_t{});
    channel_ = channel;
    confirms_ = {};
  }
  if (blocked_) throw Unavailable(blocked_cause_);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const Message& message = *messages[i];
    if (auto cause = connection.output().unwritable(message); !cause.empty()) {
      batch->settle(i, {Fate::too_large, std::move(cause)});
    } else if (message.body.size() > max_body_bytes_) {
      batch->settle(i, too_large(message.body.size()));
    } else {
      const bool returnable = message.mandatory || message.exchange.empty();
      connection.output().message(channel_, message, returnable,
                                  confirms_.expect(batch, i, message.body.size()));
    }
  }
}

Instant Publisher::tend(Connection& /*connection*/) {
  const Instant since = confirms_.waiting_since();
  if (since == Instant::max()) return since;
  if (steady_now() >= since + kConfirmTime) throw Lost("the broker does not confirm messages");
  return since + kConfirmTime;
}

void Publisher::handle(Incoming& incoming) {
  switch (incoming.method) {
    case AMQP_BASIC_ACK_METHOD: {
      const auto& ack = incoming.fields<amqp_basic_ack_t>();
      return confirms_.confirm(ack.delivery_tag, ack.multiple != 0, true);
    }
    case AMQP_BASIC_NACK_METHOD: {
      const auto& nack = incoming.fields<amqp_basic_nack_t>();
      return confirms_.confirm(nack.delivery_tag, nack.multiple != 0, false);
    }
    case AMQP_BASIC_RETURN_METHOD:
      return confirms_.mark_returned(incoming.delivery.tag);
    case AMQP_CHANNEL_CLOSE_METHOD:
      return channel_closed(Refused(incoming.fields<amqp_channel_close_t>()));
    case AMQP_CONNECTION_BLOCKED_METHOD:
      blocked_cause_ = "RabbitMQ blocks publishing: " +
                       printable(text_of(incoming.fields<amqp_connection_blocked_t>().reason));
      if (!blocked_.exchange(true)) log::warning(blocked_cause_);
      return confirms_.fail_all(blocked_cause_);
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
      if (blocked_.exchange(false)) log::info("RabbitMQ takes messages again");
      return;
    default:
      return;
  }
}

void Publisher::channel_closed(const Refused& refusal) {
  channel_ = 0;
  const auto limit = refusal.code == AMQP_PRECONDITION_FAILED ? size_limit_in(refusal.what()) : std::nullopt;
  if (limit) max_body_bytes_ = *limit;
  const Fate others = refusal.code == AMQP_NOT_FOUND ? Fate::no_exchange : Fate::failed;
  confirms_.abandon([&](std::size_t body_bytes) {
    if (body_bytes > max_body_bytes_) return too_large(body_bytes);
    return Verdict{limit ? Fate::interrupted : others, refusal.what()};
  });
}

Verdict Publisher::too_large(std::size_t body_bytes) const {
  return {Fate::too_large, fmt::format("its {} bytes are over the broker's max_message_size of {}",
                                       body_bytes, max_body_bytes_)};
}

void Publisher::forget(const std::string& cause) {
  confirms_.fail_all(cause);
  channel_ = 0;
  blocked_ = false;
  max_body_bytes_ = SIZE_MAX;
}

}  // namespace starflow::rabbitmq
