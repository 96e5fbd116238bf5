#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <limits>
#include <mutex>
#include <utility>
#include <vector>

namespace starflow {

/// A queue between threads, bounded by the total weight of what it holds. An empty one takes any one item.
template <class Item>
class Mailbox {
 public:
  explicit Mailbox(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. False, leaving `item` as it is, once closed.
  bool push(Item&& item, std::size_t weight = 1) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return closed_ || fits(weight); });
    return put(std::move(item), weight, lock);
  }

  /// False, leaving `item` as it is, if full or closed.
  bool try_push(Item&& item, std::size_t weight = 1) {
    std::unique_lock lock(mutex_);
    return fits(weight) && put(std::move(item), weight, lock);
  }

  /// Waits for an item, then takes what has arrived, up to `max`. Empty once closed and drained.
  std::vector<Item> take(std::size_t max = std::numeric_limits<std::size_t>::max()) {
    std::unique_lock lock(mutex_);
    has_items_.wait(lock, [&] { return closed_ || !items_.empty(); });
    return take_some(max, lock);
  }

  /// Without waiting.
  std::vector<Item> try_take(std::size_t max) {
    std::unique_lock lock(mutex_);
    return take_some(max, lock);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_items_.notify_all();
    has_room_.notify_all();
  }

 private:
  bool fits(std::size_t weight) const { return items_.empty() || weight_ + weight <= capacity_; }

  std::vector<Item> take_some(std::size_t max, std::unique_lock<std::mutex>& lock) {
    std::vector<Item> taken;
    taken.reserve(std::min(max, items_.size()));
    for (; !items_.empty() && taken.size() < max; items_.pop_front()) {
      weight_ -= items_.front().second;
      taken.push_back(std::move(items_.front().first));
    }
    lock.unlock();
    has_room_.notify_all();
    return taken;
  }

  bool put(Item&& item, std::size_t weight, std::unique_lock<std::mutex>& lock) {
    if (closed_) return false;
    items_.emplace_back(std::move(item), weight);
    weight_ += weight;
    lock.unlock();
    has_items_.notify_one();
    return true;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_items_;
  std::condition_variable has_room_;
  std::deque<std::pair<Item, std::size_t>> items_;
  std::size_t weight_ = 0;
  bool closed_ = false;
};

}  // namespace starflow
