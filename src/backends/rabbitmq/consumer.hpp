// A consuming connection: declarations, deliveries, acknowledgements and roles. Alarms never block it.
#pragma once

#include "backends/rabbitmq/inbox.hpp"
#include "backends/rabbitmq/link.hpp"
#include "backends/rabbitmq/roles.hpp"
#include "backends/rabbitmq/topology.hpp"

namespace starflow::rabbitmq {

/// The calls are those of Bus.
class Consumer final : Duty {
 public:
  /// While it holds `most_held_bytes` that are not acknowledged it reads nothing, not even answers to calls.
  /// The link is not started.
  Consumer(const Endpoint& endpoint, std::string_view purpose, bool quorum,
           std::size_t most_held_bytes = SIZE_MAX)
      : quorum_(quorum), most_held_bytes_(most_held_bytes), link_(endpoint, purpose, *this) {}

  void declare(const QueueSpec& spec);
  /// The same, with no wait for the broker.
  void declare_later(const QueueSpec& spec);
  std::vector<Delivery> receive(const std::string& queue, std::size_t max, std::chrono::milliseconds wait);
  void on_arrival(const std::string& queue, const std::function<void()>& ring) {
    queue_named(queue).inbox.listen(ring);
  }
  void ack(const std::string& queue, std::span<const std::uint64_t> tags);
  std::size_t backlog(const std::string& queue);
  /// The part of the backlog that has been delivered.
  std::size_t waiting(const std::string& queue) { return queue_named(queue).inbox.waiting(); }
  std::map<std::string, std::string> troubles();
  void stop_receiving();

  /// Makes a queue that was found missing, with its bindings if it was declared here.
  void restore_queue(const std::string& queue);
  /// Makes the exchanges and every binding again.
  void restore_exchanges();

  Link& link() { return link_; }
  Roles& roles() { return roles_; }

 private:
  /// Made at the first mention of its name, and never removed.
  struct Queue {
    explicit Queue(std::atomic<std::size_t>& held_bytes) : inbox(held_bytes) {}

    Inbox inbox;
    std::atomic<bool> wanted = false;
    /// The `max` of the latest `receive`.
    std::atomic<std::size_t> asked = 0;

    // For the link's thread only.
    bool declared = false;
    Bindings bindings;
    std::uint16_t prefetch = 1;
    std::uint16_t extra_prefetch = 0;
    Channel channel = 0;
    /// Whether the broker is delivering on the channel.
    bool consuming = false;
    /// Of the channel's second consumer, if it has one. A consumer's prefetch cannot be changed.
    std::string extra_tag;
    bool troubled = false;
    /// When to make sure of it next.
    Instant due;
    Backoff backoff;
  };

  Instant tend(Connection& connection) override;
  void handle(Incoming& incoming) override;
  void forget(const std::string& cause) override;
  bool is_full() const override { return held_bytes_ >= most_held_bytes_ && receiving_; }

  Queue& note_spec(const QueueSpec& spec);
  Queue& queue_named(const std::string& name);
  void ensure_exchanges(Connection& connection);
  void tend_queue(Connection& connection, const std::string& name, Queue& queue);
  void subscribe(Connection& connection, const std::string& name, Queue& queue);
  void tend_extra(Connection& connection, const std::string& name, Queue& queue);
  void drop_channel(Queue& queue);
  void note_trouble(const std::string& name, Queue& queue, std::string_view cause);
  std::vector<std::pair<const std::string, Queue>*> all_queues();

  const bool quorum_;
  const std::size_t most_held_bytes_;
  std::atomic<std::size_t> held_bytes_ = 0;
  std::atomic<bool> receiving_ = true;
  bool exchanges_ensured_ = false;
  std::uint64_t extras_made_ = 0;
  std::map<Channel, std::pair<const std::string*, Queue*>> subscriptions_;

  /// Guards these three, but not the queues themselves.
  std::mutex mutex_;
  std::map<std::string, Queue> queues_;
  std::vector<QueueSpec> to_declare_;
  std::map<std::string, std::string> troubles_;

  Roles roles_;

  /// Last, so that its thread ends first.
  Link link_;
};

}  // namespace starflow::rabbitmq
