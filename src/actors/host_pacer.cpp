#include "actors/host_pacer.hpp"

#include <algorithm>

namespace starflow {

HostPacer::Time HostPacer::take_turn(const std::string& host, Time now) {
  const std::lock_guard lock(mutex_);
  // Redirects and names in subdomains bring new hosts without end.
  if (next_turns_.size() >= prune_at_) {
    std::erase_if(next_turns_, [&](const auto& entry) { return entry.second <= now; });
    prune_at_ = 2 * next_turns_.size() + 256;
  }
  Time& next = next_turns_[host];
  if (next > now) return next;
  next = now + gap_;
  return now;
}

void HostPacer::hold(const std::string& host, Time until) {
  const std::lock_guard lock(mutex_);
  Time& next = next_turns_[host];
  next = std::max(next, until);
}

}  // namespace starflow
