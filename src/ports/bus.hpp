// The bus: durable queues that deliver at least once, and topic exchanges that outsiders share.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ports/unavailable.hpp"

namespace starflow {

inline constexpr std::string_view kDocumentsExchange = "documents";
inline constexpr std::string_view kEventsExchange = "events";

/// Always persistent, and labelled as JSON. Empty properties are not sent.
struct Message {
  /// Empty to go straight to the queue named `key`. Then only `body` is sure to arrive.
  std::string exchange;
  std::string key;
  std::string body;
  /// The AMQP properties `type` and `message_id`.
  std::string type;
  std::string message_id;
  /// The headers `x-starflow-sent` and `x-starflow-lineage`. No other header passes the port.
  std::string sent_header;
  std::string lineage_header;
  /// Report it if no queue takes this message.
  bool mandatory = false;
};

struct Delivery {
  Message message;
  /// Someone may have begun on it before. Never set by a bus that shares the store's transactions.
  bool redelivered = false;
  /// Never used twice for one queue by one Bus object.
  std::uint64_t tag = 0;
};

struct QueueSpec {
  std::string name;
  std::string exchange;
  std::vector<std::string> bindings;
  /// The most deliveries that a shared bus hands this process before they are acknowledged.
  std::size_t prefetch = 256;
  /// It may hand over this many more, from a `receive` that asks for more than `prefetch` until one that asks
  /// for half of it or less. So a quick receiver gets large batches, and a slow one leaves work to others.
  std::size_t extra_prefetch = 0;
  /// Outsiders decide how large its messages are. Of all such queues together, a shared bus holds about
  /// kHeldBytes that are not acknowledged.
  bool large_messages = false;

  bool operator==(const QueueSpec&) const = default;
};

/// A queue that some messages were routed to is full. The other queues have them, and the other messages.
struct Rejected : Unavailable {
  Rejected(const std::string& message, std::vector<std::size_t> which, std::vector<bool> result)
      : Unavailable(message), places(std::move(which)), routed(std::move(result)) {}
  std::vector<std::size_t> places;
  /// What `publish` would have returned.
  std::vector<bool> routed;
};

/// Thread safe, with one receiving thread for each queue. Calls throw Unavailable unless they say otherwise,
/// and none blocks without bound.
class Bus {
 public:
  virtual ~Bus() = default;

  /// Whether other programs can publish and subscribe here. If not, nothing sent to an exchange is routed.
  virtual bool shared() const = 0;

  /// Makes sure of a durable queue and its bindings, now and whenever they are lost. A queue that exists is
  /// used as it is.
  virtual void declare(const QueueSpec& queue) = 0;

  /// Returns when every message is durable, or joins the store's transaction. The result is false for each
  /// mandatory message that no queue took. A message sent straight to a queue is never dropped: the queue
  /// is made if it is missing, or the call throws.
  /// Throws TooLarge, after sending the others, for one that the bus will never take; or else Rejected.
  virtual std::vector<bool> publish(std::span<const Message> messages) = 0;

  /// Whatever has arrived on a declared queue, up to `max` messages and about kReceiveBytes, waiting up to
  /// `wait` for the first. The first call makes this process a consumer. Empty during an outage; never
  /// throws.
  virtual std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                        std::chrono::milliseconds wait) = 0;

  /// Has `ring` called when `receive` may have something new, so that one thread can serve many queues. A bus
  /// may miss an occasion, so its receiver also looks now and then. `ring` must be quick and must not use the
  /// bus. An empty one ends the calls.
  virtual void on_arrival(const std::string& /*queue*/, const std::function<void()>& /*ring*/) {}

  /// Ends deliveries for good, or joins the store's transaction. One that is never acknowledged is delivered
  /// again once its consumer is gone. Tags that died with a connection, and repeated tags, are ignored.
  virtual void ack(const std::string& queue, std::span<const std::uint64_t> tags) = 0;

  /// How many messages wait in a queue, not counting those that this process has received. Zero if it is
  /// missing.
  virtual std::size_t backlog(const std::string& queue) = 0;

  /// Tries to take, or keeps, a role that one process holds at a time, until it ends. Never throws.
  /// While a cluster mends, two may hold it for a few seconds.
  virtual bool leads(const std::string& role) = 0;

  /// A name by which any process can tell that this one lives. It ends with the connection, and the next call
  /// gives a new one. A bus that is not shared needs none: each of its queues has one consumer.
  virtual std::string presence() { return {}; }
  virtual bool is_present(const std::string& /*presence*/) { return false; }
  /// Whether any process consumes the queue.
  virtual bool has_consumers(const std::string& /*queue*/) { return false; }
  /// By queue, why this process cannot receive from it. Quick, and never throws.
  virtual std::map<std::string, std::string> troubles() { return {}; }

  /// Whether it can take messages now. Quick, and never throws.
  virtual bool ready() = 0;

  /// For shutdown: from now on `receive` returns empty at once. Publishing and acknowledging still work.
  virtual void stop_receiving() = 0;
};
inline constexpr std::size_t kReceiveBytes = std::size_t{4} << 20U;
inline constexpr std::size_t kHeldBytes = std::size_t{16} << 20U;

}  // namespace starflow
