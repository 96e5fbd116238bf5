#include "support/memory_bus.hpp"

#include <algorithm>
#include <utility>

#include "model/topic.hpp"

namespace starflow {

MemoryBus::~MemoryBus() {
  const std::lock_guard lock(broker_.mutex_);
  for (auto& [name, consumer] : consumers_) {
    broker_.queues_[name].consumers.erase(this);
    for (auto held = consumer.unacked.rbegin(); held != consumer.unacked.rend(); ++held) {
      broker_.queues_[name].waiting.push_front({.message = std::move(held->second), .redelivered = true});
    }
  }
  std::erase_if(broker_.leaders_, [this](const auto& leader) { return leader.second == this; });
  broker_.present_.erase(presence_);
  broker_.changed_.notify_all();
}

void MemoryBus::declare(const QueueSpec& queue) {
  const std::lock_guard lock(broker_.mutex_);
  auto& bindings = broker_.queues_[queue.name].bindings;
  for (const auto& pattern : queue.bindings) bindings.emplace(queue.exchange, pattern);
  consumers_[queue.name].prefetch = queue.prefetch;
}

std::vector<bool> MemoryBus::publish(std::span<const Message> messages) {
  const std::lock_guard lock(broker_.mutex_);
  std::vector<bool> taken;
  for (const auto& message : messages) taken.push_back(route(message) || !message.mandatory);
  broker_.changed_.notify_all();
  return taken;
}

bool MemoryBus::route(const Message& message) {
  if (message.exchange.empty()) {
    // Without its properties, so that nothing comes to rely on them.
    broker_.queues_[message.key].waiting.push_back({.message = {.key = message.key, .body = message.body}});
    return true;
  }
  const auto takes = [&](const auto& binding) {
    return binding.first == message.exchange && topic_matches(binding.second, message.key);
  };
  bool routed = false;
  for (auto& [name, queue] : broker_.queues_) {
    if (std::none_of(queue.bindings.begin(), queue.bindings.end(), takes)) continue;
    queue.waiting.push_back({.message = message});
    queue.waiting.back().message.mandatory = false;
    routed = true;
  }
  return routed;
}

std::vector<Delivery> MemoryBus::receive(const std::string& queue, std::size_t max,
                                         std::chrono::milliseconds wait) {
  std::unique_lock lock(broker_.mutex_);
  auto& consumer = consumers_[queue];
  broker_.queues_[queue].consumers.insert(this);
  auto& waiting = broker_.queues_[queue].waiting;
  const auto can_deliver = [&] { return !waiting.empty() && consumer.unacked.size() < consumer.prefetch; };
  if (wait.count() > 0) broker_.changed_.wait_for(lock, wait, [&] { return stopped_ || can_deliver(); });

  std::vector<Delivery> deliveries;
  for (std::size_t bytes = 0;
       !stopped_ && deliveries.size() < max && bytes < kReceiveBytes && can_deliver();) {
    auto& delivery = deliveries.emplace_back(std::move(waiting.front()));
    waiting.pop_front();
    delivery.tag = ++last_tag_;
    consumer.unacked.emplace(delivery.tag, delivery.message);
    bytes += delivery.message.body.size();
  }
  return deliveries;
}

void MemoryBus::ack(const std::string& queue, std::span<const std::uint64_t> tags) {
  const std::lock_guard lock(broker_.mutex_);
  auto& unacked = consumers_[queue].unacked;
  for (const auto tag : tags) unacked.erase(tag);
  broker_.changed_.notify_all();
}

std::size_t MemoryBus::backlog(const std::string& queue) {
  const std::lock_guard lock(broker_.mutex_);
  const auto found = broker_.queues_.find(queue);
  return found == broker_.queues_.end() ? 0 : found->second.waiting.size();
}

bool MemoryBus::leads(const std::string& role) {
  const std::lock_guard lock(broker_.mutex_);
  return broker_.leaders_.try_emplace(role, this).first->second == this;
}

std::string MemoryBus::presence() {
  const std::lock_guard lock(broker_.mutex_);
  if (presence_.empty())
    presence_ = *broker_.present_.insert(std::to_string(++broker_.presences_made_)).first;
  return presence_;
}

bool MemoryBus::is_present(const std::string& name) {
  const std::lock_guard lock(broker_.mutex_);
  return broker_.present_.contains(name);
}

bool MemoryBus::has_consumers(const std::string& queue) {
  const std::lock_guard lock(broker_.mutex_);
  const auto found = broker_.queues_.find(queue);
  return found != broker_.queues_.end() && !found->second.consumers.empty();
}

void MemoryBus::stop_receiving() {
  const std::lock_guard lock(broker_.mutex_);
  stopped_ = true;
  broker_.changed_.notify_all();
}

}  // namespace starflow
