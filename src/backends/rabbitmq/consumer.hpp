// The consuming connection: declarations, deliveries, acknowledgements and roles. Alarms never block it.
#pragma once

#include "backends/rabbitmq/inbox.hpp"
#include "backends/rabbitmq/link.hpp"
#include "backends/rabbitmq/presence.hpp"
#include "backends/rabbitmq/topology.hpp"

namespace starflow::rabbitmq {

/// The calls are those of Bus.
class Consumer final : Duty {
 public:
  Consumer(const Endpoint& endpoint, bool quorum);

  void declare(const QueueSpec& spec);
  std::vector<Delivery> receive(const std::string& queue, std::size_t max, std::chrono::milliseconds wait);
  void ack(const std::string& queue, std::span<const std::uint64_t> tags);
  std::size_t backlog(const std::string& queue);
  bool holds(const std::string& role_queue);
  void stop_receiving();

  /// Makes a queue that was found missing, with its bindings if it was declared here.
  void restore_queue(const std::string& queue);
  /// Makes the exchanges and every binding again.
  void restore_exchanges();

  Link& link() { return link_; }
  Presence& presence() { return presence_; }

 private:
  /// Made at the first mention of its name, and never removed.
  struct Queue {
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

  struct Role {
    std::atomic<bool> held = false;

    // For the link's thread only.
    bool troubled = false;
    Instant due;
  };

  Instant tend(Connection& connection) override;
  void handle(Incoming& incoming) override;
  void forget(const std::string& cause) override;

  Queue& queue_named(const std::string& name);
  void ensure_exchanges(Connection& connection);
  void tend_queue(Connection& connection, const std::string& name, Queue& queue);
  void subscribe(Connection& connection, const std::string& name, Queue& queue);
  void tend_extra(Connection& connection, const std::string& name, Queue& queue);
  void drop_channel(Queue& queue);
  static void note_trouble(const std::string& name, Queue& queue, std::string_view cause);
  static void tend_role(Connection& connection, const std::string& name, Role& role);

  template <class Entry>
  std::vector<std::pair<const std::string, Entry>*> entries_of(std::map<std::string, Entry>& map);

  const bool quorum_;
  std::atomic<bool> receiving_ = true;
  bool exchanges_ensured_ = false;
  std::uint64_t extras_made_ = 0;
  std::map<Channel, std::pair<const std::string*, Queue*>> subscriptions_;

  /// Guards the shape of the two maps.
  std::mutex mutex_;
  std::map<std::string, Queue> queues_;
  std::map<std::string, Role> roles_;

  Presence presence_;

  /// Last, so that its thread ends first.
  Link link_;
};

}  // namespace starflow::rabbitmq
