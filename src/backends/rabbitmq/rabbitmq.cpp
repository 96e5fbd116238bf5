#include "backends/rabbitmq/rabbitmq.hpp"

#include <fmt/core.h>

#include "backends/rabbitmq/consumer.hpp"
#include "backends/rabbitmq/publisher.hpp"
#include "backends/rabbitmq/topology.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace rabbitmq {
namespace {

/// One for each thing that can be mended (a size, an exchange, a queue), and one to succeed.
constexpr int kPublishRounds = 4;

void check_name(std::string_view what, std::string_view name) {
  if (!name.empty() && name.size() <= kMaxNameBytes) return;
  throw Invalid(
      fmt::format("the {} \"{}\" must be 1 to {} bytes long", what, printable(name), kMaxNameBytes));
}

Endpoint cutting_at(Endpoint endpoint, std::size_t longest_body) {
  endpoint.longest_body = longest_body;
  return endpoint;
}

class RabbitBus final : public Bus {
 public:
  RabbitBus(const Endpoint& endpoint, const RabbitOptions& options)
      : consumer_(endpoint, "consuming", options.quorum),
        intake_(cutting_at(endpoint, options.longest_body), "intake", options.quorum, kHeldBytes),
        publisher_(endpoint) {
    consumer_.link().start();
  }
  ~RabbitBus() override {
    consumer_.link().stop();
    intake_.link().stop();
  }

  bool shared() const override { return true; }

  void declare(const QueueSpec& queue) override {
    check_name("queue name", queue.name);
    if (!queue.bindings.empty()) check_name("exchange name", queue.exchange);
    for (const auto& pattern : queue.bindings) check_name("binding", pattern);
    consumer_.declare(queue);
    if (!queue.large_messages) return;
    intake_.declare_later(queue);
    const std::lock_guard lock(mutex_);
    of_large_messages_.insert(queue.name);
  }

  std::vector<bool> publish(std::span<const Message> messages) override {
    std::vector<const Message*> unsent;
    unsent.reserve(messages.size());
    for (const auto& message : messages) unsent.push_back(&message);
    Progress progress{messages.data(), std::vector(messages.size(), true)};
    for (int round = 0; !unsent.empty(); ++round) {
      if (round == kPublishRounds) throw Unavailable(progress.setback);
      unsent = publish_once(unsent, progress);
    }
    if (!progress.refusal.empty()) throw TooLarge(progress.refusal);
    if (progress.rejected.empty()) return std::move(progress.routed);
    const std::string cause =
        fmt::format("RabbitMQ rejects a message for {}: a queue that takes it is full or failing",
                    printable(messages[progress.rejected.front()].key));
    throw Rejected(cause, std::move(progress.rejected), std::move(progress.routed));
  }

  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override {
    if (!has_large_messages(queue)) return consumer_.receive(queue, max, wait);
    std::call_once(intake_started_, [this] { intake_.link().start_in_background(); });
    return intake_.receive(queue, max, wait);
  }

  void on_arrival(const std::string& queue, const std::function<void()>& ring) override {
    (has_large_messages(queue) ? intake_ : consumer_).on_arrival(queue, ring);
  }

  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override {
    (has_large_messages(queue) ? intake_ : consumer_).ack(queue, tags);
  }

  std::size_t backlog(const std::string& queue) override {
    check_name("queue name", queue);
    return consumer_.backlog(queue) + (has_large_messages(queue) ? intake_.waiting(queue) : 0);
  }

  bool leads(const std::string& role) override { return consumer_.roles().leads(consumer_.link(), role); }
  std::string presence() override { return consumer_.roles().presence(consumer_.link()); }
  bool is_present(const std::string& name) override { return Roles::is_present(consumer_.link(), name); }

  bool has_consumers(const std::string& queue) override {
    std::size_t consumers = 0;
    consumer_.link().run([&](Connection& connection) {
      consumers = queue_state(connection, queue).value_or(QueueState()).consumers;
    });
    return consumers > 0;
  }

  std::map<std::string, std::string> troubles() override {
    auto troubles = intake_.troubles();
    troubles.merge(consumer_.troubles());
    return troubles;
  }

  bool ready() override { return consumer_.link().up() && publisher_.ready(); }

  void stop_receiving() override {
    consumer_.stop_receiving();
    intake_.stop_receiving();
  }

 private:
  struct Progress {
    const Message* first;
    std::vector<bool> routed;
    /// Why some message is being sent again, and why some message never can be.
    std::string setback;
    std::string refusal;
    std::vector<std::size_t> rejected;
  };

  bool has_large_messages(const std::string& queue) {
    const std::lock_guard lock(mutex_);
    return of_large_messages_.contains(queue);
  }

  /// Mends what was missing, and returns the messages to send again.
  std::vector<const Message*> publish_once(const std::vector<const Message*>& messages, Progress& progress) {
    // After an outage nothing goes out until the queues and bindings are back.
    consumer_.link().require_up();
    const auto verdicts = publisher_.send(messages);
    std::vector<const Message*> again;
    std::set<std::string> missing_queues;
    bool missing_exchange = false;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const Message& message = *messages[i];
      const auto& [fate, cause] = verdicts[i];
      if (fate == Fate::taken) continue;
      if (fate == Fate::failed) throw Unavailable(cause);
      const auto place = static_cast<std::size_t>(&message - progress.first);
      if (fate == Fate::rejected) {
        progress.rejected.push_back(place);
      } else if (fate == Fate::too_large) {
        progress.refusal =
            fmt::format("RabbitMQ cannot take the message for {}: {}", printable(message.key), cause);
      } else if (fate != Fate::returned) {
        missing_exchange = missing_exchange || fate == Fate::no_exchange;
        progress.setback = cause;
        again.push_back(&message);
      } else if (message.exchange.empty()) {
        missing_queues.insert(message.key);
        progress.setback = fmt::format("the queue {} keeps disappearing", printable(message.key));
        again.push_back(&message);
      } else {
        progress.routed[place] = false;
      }
    }
    if (missing_exchange) consumer_.restore_exchanges();
    for (const auto& queue : missing_queues) {
      check_name("queue name", queue);
      consumer_.restore_queue(queue);
    }
    return again;
  }

  std::mutex mutex_;
  std::set<std::string> of_large_messages_;
  std::once_flag intake_started_;
  Consumer consumer_;
  /// AMQP bounds deliveries by count alone. To bound their bytes a client must stop reading, so the queues of
  /// large messages have a connection of their own.
  Consumer intake_;
  Publisher publisher_;
};

}  // namespace
}  // namespace rabbitmq

std::unique_ptr<Bus> open_rabbitmq(const RabbitOptions& options) {
  const auto endpoint = rabbitmq::endpoint_of(options);
  if (!endpoint.ignored.empty())
    log::warning("these have no effect in the RabbitMQ URL: " + join(endpoint.ignored));
  return std::make_unique<rabbitmq::RabbitBus>(endpoint, options);
}

std::string loggable_amqp_url(const std::string& url) {
  try {
    return rabbitmq::endpoint_of({.url = url}).loggable();
  } catch (const UsageError&) {
    // There is no telling which part is the password.
    return "(a malformed URL)";
  }
}

}  // namespace starflow
