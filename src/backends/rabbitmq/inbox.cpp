#include "backends/rabbitmq/inbox.hpp"

#include <algorithm>
#include <utility>

namespace starflow::rabbitmq {

void Inbox::add(Delivery delivery) {
  {
    const std::lock_guard lock(mutex_);
    last_tag_ = delivery.tag += base_;
    const Message& message = delivery.message;
    const std::size_t bytes =
        message.body.size() + message.sent_header.size() + message.lineage_header.size();
    unsettled_.emplace_hint(unsettled_.end(), delivery.tag, bytes);
    held_bytes_ += bytes;
    waiting_.push_back(std::move(delivery));
    if (listener_) listener_();
  }
  changed_.notify_one();
}

void Inbox::listen(const std::function<void()>& listener) {
  const std::lock_guard lock(mutex_);
  listener_ = listener;
}

void Inbox::reset() {
  const std::lock_guard lock(mutex_);
  waiting_.clear();
  for (const auto& [tag, bytes] : std::exchange(unsettled_, {})) held_bytes_ -= bytes;
  settled_.clear();
  base_ = last_tag_;
}

std::vector<Ack> Inbox::take_acks() {
  const std::lock_guard lock(mutex_);
  std::ranges::sort(settled_);
  // One frame can cover all that come before the oldest delivery still in work.
  auto at =
      unsettled_.empty() ? settled_.end() : std::ranges::lower_bound(settled_, unsettled_.begin()->first);
  std::vector<Ack> acks;
  if (at != settled_.begin()) acks.push_back({*std::prev(at) - base_, true});
  for (; at != settled_.end(); ++at) acks.push_back({*at - base_, false});
  settled_.clear();
  return acks;
}

std::vector<Delivery> Inbox::take(std::size_t max, std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, wait, [&] { return closed_ || !waiting_.empty(); });
  std::vector<Delivery> taken;
  std::size_t bytes = 0;
  while (!closed_ && !waiting_.empty() && taken.size() < max && bytes < kReceiveBytes) {
    bytes += waiting_.front().message.body.size();
    taken.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  return taken;
}

void Inbox::settle(std::span<const std::uint64_t> tags) {
  const std::lock_guard lock(mutex_);
  for (const auto tag : tags) {
    if (const auto entry = unsettled_.extract(tag)) {
      held_bytes_ -= entry.mapped();
      settled_.push_back(tag);
    }
  }
}

std::size_t Inbox::waiting() {
  const std::lock_guard lock(mutex_);
  return waiting_.size();
}

void Inbox::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace starflow::rabbitmq
