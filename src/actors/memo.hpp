#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "model/hash.hpp"
#include "model/text.hpp"

namespace starflow {

/// What an actor's instances have learned by asking about a name that does not exist, kept for a while.
/// Thread safe.
template <class Value>
class Memo {
 public:
  std::optional<Value> find(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(key);
    return found != kept_.end() && std::chrono::steady_clock::now() < found->second.until
               ? std::optional(found->second.value)
               : std::nullopt;
  }

  void keep(const std::string& key, Value value) {
    const std::lock_guard lock(mutex_);
    if (kept_.size() >= kMostKept) kept_.clear();
    kept_[key] = {std::move(value), std::chrono::steady_clock::now() + std::chrono::minutes(10)};
  }

 private:
  static constexpr std::size_t kMostKept = 10'000;
  struct Kept {
    Value value;
    std::chrono::steady_clock::time_point until;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Kept> kept_;
};

/// One that nobody has, and that is short and plain enough for any site or zone.
inline std::string unused_name() { return 'q' + ascii_lower(new_ulid(0).substr(14)); }

}  // namespace starflow
