// One queue's deliveries, from their arrival to their acknowledgement. Thread safe, with no I/O.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "ports/bus.hpp"

namespace starflow::rabbitmq {

/// A basic.ack, with the channel's own tag.
struct Ack {
  std::uint64_t tag;
  bool multiple;
  bool operator==(const Ack&) const = default;
};

class Inbox {
 public:
  /// It adds the bytes of the deliveries that are not settled to `held_bytes`.
  explicit Inbox(std::atomic<std::size_t>& held_bytes) : held_bytes_(held_bytes) {}

  /// Takes a delivery with its channel's tag, and gives it one that no earlier channel's had.
  void add(Delivery delivery);
  /// The channel is gone: drops what waits here, and ignores its tags from now on.
  void reset();
  /// The fewest frames that acknowledge what was settled since the last call, and nothing else.
  std::vector<Ack> take_acks();

  void listen(const std::function<void()>& listener);
  std::vector<Delivery> take(std::size_t max, std::chrono::milliseconds wait);
  void settle(std::span<const std::uint64_t> tags);
  std::size_t waiting();
  /// From now on `take` returns empty at once.
  void close();

 private:
  std::atomic<std::size_t>& held_bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> listener_;
  std::deque<Delivery> waiting_;
  /// The size of each.
  std::map<std::uint64_t, std::size_t> unsettled_;
  std::vector<std::uint64_t> settled_;
  /// Our tag is this plus the channel's.
  std::uint64_t base_ = 0;
  std::uint64_t last_tag_ = 0;
  bool closed_ = false;
};

}  // namespace starflow::rabbitmq
