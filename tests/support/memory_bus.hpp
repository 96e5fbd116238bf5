// A broker in memory that follows RabbitMQ's rules. Deterministic, with no threads of its own.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "ports/bus.hpp"

namespace starflow {

class MemoryBus;

/// Must outlive its connections.
class MemoryBroker {
 private:
  friend class MemoryBus;

  struct Queue {
    /// Exchange and pattern.
    std::set<std::pair<std::string, std::string>> bindings;
    std::deque<Delivery> waiting;
    std::set<const MemoryBus*> consumers;
  };

  /// Guards the connections too.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Queue> queues_;
  std::map<std::string, const MemoryBus*> leaders_;
  std::set<std::string> present_;
  std::uint64_t presences_made_ = 0;
};

/// One connection. Destroying it gives back its roles, and the messages that it has not acknowledged.
class MemoryBus final : public Bus {
 public:
  explicit MemoryBus(MemoryBroker& broker) : broker_(broker) {}
  MemoryBus(const MemoryBus&) = delete;
  MemoryBus& operator=(const MemoryBus&) = delete;
  ~MemoryBus() override;

  bool shared() const override { return true; }
  void declare(const QueueSpec& queue) override;
  std::vector<bool> publish(std::span<const Message> messages) override;
  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override;
  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override;
  std::size_t backlog(const std::string& queue) override;
  bool leads(const std::string& role) override;
  std::string presence() override;
  bool is_present(const std::string& name) override;
  bool has_consumers(const std::string& queue) override;
  bool ready() override { return true; }
  void stop_receiving() override;

 private:
  struct Consumer {
    /// Zero until the queue is declared.
    std::size_t prefetch = 0;
    std::map<std::uint64_t, Message> unacked;
  };

  bool route(const Message& message);

  MemoryBroker& broker_;
  std::map<std::string, Consumer> consumers_;
  std::string presence_;
  std::uint64_t last_tag_ = 0;
  bool stopped_ = false;
};

}  // namespace starflow
