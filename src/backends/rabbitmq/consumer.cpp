#include "backends/rabbitmq/consumer.hpp"

#include <fmt/core.h>

#include "model/map_to.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow::rabbitmq {
namespace {

/// Nothing tells us when a binding, or a queue that we do not consume, is deleted.
constexpr std::chrono::seconds kRecheckEvery{30};
constexpr std::string_view kConsumerTag = "starflow";

std::uint16_t as_prefetch(std::size_t count) {
  return static_cast<std::uint16_t>(std::min<std::size_t>(count, UINT16_MAX));
}

}  // namespace

Consumer::Queue& Consumer::queue_named(const std::string& name) {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_.try_emplace(name, held_bytes_).first->second;
  if (!receiving_) queue.inbox.close();
  return queue;
}

std::vector<std::pair<const std::string, Consumer::Queue>*> Consumer::all_queues() {
  const std::lock_guard lock(mutex_);
  return map_to(queues_, [](auto& entry) { return &entry; });
}

Consumer::Queue& Consumer::note_spec(const QueueSpec& spec) {
  Queue& queue = queue_named(spec.name);
  queue.declared = true;
  queue.prefetch = as_prefetch(std::max<std::size_t>(spec.prefetch, 1));
  queue.extra_prefetch = as_prefetch(spec.extra_prefetch);
  for (const auto& pattern : spec.bindings) queue.bindings.emplace(spec.exchange, pattern);
  return queue;
}

void Consumer::declare(const QueueSpec& spec) {
  link_.run([&](Connection& connection) {
    Queue& queue = note_spec(spec);
    ensure_queue(connection, spec.name, queue.bindings, quorum_);
    queue.due = steady_now() + kRecheckEvery;
  });
}

void Consumer::declare_later(const QueueSpec& spec) {
  const std::lock_guard lock(mutex_);
  std::erase_if(to_declare_, [&](const QueueSpec& earlier) { return earlier == spec; });
  to_declare_.push_back(spec);
  link_.wake();
}

void Consumer::restore_queue(const std::string& name) {
  const Queue& queue = queue_named(name);
  link_.run([&](Connection& connection) { ensure_queue(connection, name, queue.bindings, quorum_); });
}

void Consumer::restore_exchanges() {
  link_.run([&](Connection& connection) {
    ensure_exchanges(connection);
    for (auto* entry : all_queues()) {
      entry->second.due = {};
      tend_queue(connection, entry->first, entry->second);
    }
  });
}

std::vector<Delivery> Consumer::receive(const std::string& name, std::size_t max,
                                        std::chrono::milliseconds wait) {
  Queue& queue = queue_named(name);
  const bool asks_otherwise = queue.asked.exchange(max) != max;
  if (!queue.wanted.exchange(true) || asks_otherwise) link_.wake();
  return queue.inbox.take(max, wait);
}

void Consumer::ack(const std::string& name, std::span<const std::uint64_t> tags) {
  if (tags.empty()) return;
  queue_named(name).inbox.settle(tags);
  link_.wake();
}

std::size_t Consumer::backlog(const std::string& name) {
  Queue& queue = queue_named(name);
  std::size_t length = 0;
  link_.run([&](Connection& connection) {
    length = queue_state(connection, name).value_or(QueueState()).messages;
    length += queue.inbox.waiting();
  });
  return length;
}

std::map<std::string, std::string> Consumer::troubles() {
  const std::string outage = link_.outage();
  auto troubles = roles_.troubles();
  const std::lock_guard lock(mutex_);
  troubles.insert(troubles_.begin(), troubles_.end());
  for (const auto& [name, queue] : queues_) {
    if (queue.wanted && !outage.empty()) troubles[name] = outage;
  }
  return troubles;
}

void Consumer::stop_receiving() {
  receiving_ = false;
  for (auto* entry : all_queues()) entry->second.inbox.close();
  link_.wake();
}

void Consumer::ensure_exchanges(Connection& connection) {
  for (const auto exchange : {kDocumentsExchange, kEventsExchange}) ensure_exchange(connection, exchange);
  exchanges_ensured_ = true;
}

Instant Consumer::tend(Connection& connection) {
  if (!exchanges_ensured_) ensure_exchanges(connection);
  std::unique_lock lock(mutex_);
  const auto specs = std::exchange(to_declare_, {});
  lock.unlock();
  for (const auto& spec : specs) note_spec(spec);
  const auto queues = all_queues();
  // All acknowledgements first, so that none waits for another queue's calls.
  for (auto* entry : queues) {
    Queue& queue = entry->second;
    for (const Ack& ack : queue.inbox.take_acks()) {
      connection.send(queue.channel, AMQP_BASIC_ACK_METHOD, amqp_basic_ack_t{ack.tag, ack.multiple ? 1 : 0});
    }
  }
  Instant due = Instant::max();
  for (auto* entry : queues) {
    tend_queue(connection, entry->first, entry->second);
    if (entry->second.declared) due = std::min(due, entry->second.due);
  }
  return std::min(due, roles_.tend(connection));
}

void Consumer::tend_queue(Connection& connection, const std::string& name, Queue& queue) {
  if (!queue.declared) return;
  const bool receiving = receiving_;
  if (queue.consuming && !receiving) {
    // The channel stays, for the acknowledgements to come.
    connection.send(queue.channel, AMQP_BASIC_CANCEL_METHOD, amqp_basic_cancel_t{bytes_of(kConsumerTag), 1});
    queue.consuming = false;
  }
  const bool wanted = receiving && queue.wanted;
  const bool starts = wanted && !queue.consuming && !queue.troubled;
  try {
    tend_extra(connection, name, queue);
    if (!starts && steady_now() < queue.due) return;
    if (const Channel cancelled = queue.channel; wanted && !queue.consuming && cancelled != 0) {
      drop_channel(queue);
      connection.close_channel(cancelled);
    }
    const bool was_troubled = queue.troubled;
    queue.due = steady_now() + kRecheckEvery;
    ensure_queue(connection, name, queue.bindings, quorum_);
    if (wanted && queue.channel == 0) subscribe(connection, name, queue);
    if (was_troubled && (queue.consuming || !wanted)) {
      queue.troubled = false;
      log::info(fmt::format("the queue {} is in use again", printable(name)));
      const std::lock_guard lock(mutex_);
      troubles_.erase(name);
    }
  } catch (const Unavailable& error) {
    note_trouble(name, queue, error.what());
  }
}

void Consumer::subscribe(Connection& connection, const std::string& name, Queue& queue) {
  const Channel channel = connection.open_channel();
  connection.call(channel, AMQP_BASIC_QOS_METHOD, amqp_basic_qos_t{.prefetch_count = queue.prefetch});
  // Deliveries can come in the same read as the answer.
  connection.call(channel, AMQP_BASIC_CONSUME_METHOD,
                  amqp_basic_consume_t{.queue = bytes_of(name), .consumer_tag = bytes_of(kConsumerTag)},
                  [&](const Incoming&) {
                    queue.channel = channel;
                    queue.consuming = true;
                    subscriptions_[channel] = {&name, &queue};
                  });
}

void Consumer::tend_extra(Connection& connection, const std::string& name, Queue& queue) {
  const std::size_t asked = queue.asked;
  if (!queue.extra_tag.empty()) {
    if (queue.consuming && 2 * asked > queue.prefetch) return;
    const std::string tag = std::exchange(queue.extra_tag, {});
    return connection.send(queue.channel, AMQP_BASIC_CANCEL_METHOD, amqp_basic_cancel_t{bytes_of(tag), 1});
  }
  // What an earlier extra consumer brought is used up first.
  if (!queue.consuming || queue.extra_prefetch == 0 || asked <= queue.prefetch ||
      queue.inbox.waiting() > queue.prefetch) {
    return;
  }
  const Channel channel = queue.channel;
  // A quorum queue remembers a tag until its deliveries are settled.
  const std::string tag = fmt::format("{}-{}", kConsumerTag, ++extras_made_);
  connection.call(channel, AMQP_BASIC_QOS_METHOD, amqp_basic_qos_t{.prefetch_count = queue.extra_prefetch});
  connection.call(channel, AMQP_BASIC_CONSUME_METHOD,
                  amqp_basic_consume_t{.queue = bytes_of(name), .consumer_tag = bytes_of(tag)},
                  [&](const Incoming&) { queue.extra_tag = tag; });
}

void Consumer::handle(Incoming& incoming) {
  const auto found = subscriptions_.find(incoming.channel);
  if (found == subscriptions_.end()) return roles_.handle(incoming);
  const auto [name, queue] = found->second;
  if (incoming.method == AMQP_BASIC_DELIVER_METHOD) {
    // If the broker has cancelled one of two consumers, an ack of the other's would cover forgotten
    // deliveries.
    if (queue->consuming && receiving_) queue->inbox.add(std::move(incoming.delivery));
    return;
  }
  if (incoming.method == AMQP_BASIC_CANCEL_METHOD) {
    queue->consuming = false;
    queue->inbox.reset();
    note_trouble(*name, *queue, "the broker cancelled its consumer");
  } else if (incoming.method == AMQP_CHANNEL_CLOSE_METHOD) {
    drop_channel(*queue);
    note_trouble(*name, *queue, Refused(incoming.fields<amqp_channel_close_t>()).what());
  }
  // This may have come during a call, after the queue was tended.
  link_.wake();
}

void Consumer::drop_channel(Queue& queue) {
  subscriptions_.erase(std::exchange(queue.channel, 0));
  queue.consuming = false;
  queue.extra_tag.clear();
  queue.inbox.reset();
}

void Consumer::note_trouble(const std::string& name, Queue& queue, std::string_view cause) {
  queue.due = queue.backoff.after_failure(steady_now());
  {
    const std::lock_guard lock(mutex_);
    troubles_[name] = cause;
  }
  if (std::exchange(queue.troubled, true)) return;
  log::warning(fmt::format("cannot use the queue {}: {}; declaring it again", printable(name), cause));
}

void Consumer::forget(const std::string& /*cause*/) {
  exchanges_ensured_ = false;
  roles_.forget();
  // The broker ends a connection that is not read. To ask again at once would only have it all delivered once
  // more, and again, for as long as the receiver is held up.
  const bool was_full = is_full();
  for (auto* entry : all_queues()) {
    if (was_full) entry->second.wanted = false;
    drop_channel(entry->second);
    entry->second.due = {};
  }
}

}  // namespace starflow::rabbitmq
