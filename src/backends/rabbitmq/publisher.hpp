// The publishing connection. It does nothing else, because a resource alarm stops all of its traffic.
#pragma once

#include "backends/rabbitmq/confirms.hpp"
#include "backends/rabbitmq/link.hpp"

namespace starflow::rabbitmq {

class Publisher final : Duty {
 public:
  explicit Publisher(const Endpoint& endpoint);

  /// Sends at least one message, and waits for the broker's answers. Concurrent calls share one channel.
  std::vector<Verdict> send(std::span<const Message* const> messages);

  bool ready() const { return link_.up() && !blocked_; }

 private:
  Instant tend(Connection& connection) override;
  void handle(Incoming& incoming) override;
  void forget(const std::string& cause) override;

  void write(Connection& connection, std::span<const Message* const> messages,
             const std::shared_ptr<Batch>& batch);
  void channel_closed(const Refused& refusal);
  Verdict too_large(std::size_t body_bytes) const;

  std::atomic<bool> blocked_ = false;
  std::string blocked_cause_;
  Channel channel_ = 0;
  Confirms confirms_;
  /// The broker names its limit only when it refuses a message.
  std::size_t max_body_bytes_ = SIZE_MAX;
  /// Last, so that its thread ends first.
  Link link_;
};

}  // namespace starflow::rabbitmq
