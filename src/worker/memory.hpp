#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "worker/request.hpp"

namespace starflow {

/// Delivery tags, by queue.
using Receipts = std::map<std::string, std::vector<std::uint64_t>>;

/// What a worker knows in place of the record of steps: those in work, and the latest that it has done.
/// Thread safe.
class StepMemory {
 public:
  enum class Standing {
    /// The caller runs it, and then calls `close`.
    opened,
    /// It is in work, and this delivery is acknowledged when that ends.
    joined,
    done,
    /// Done, on an earlier revision with the same content.
    fixed_point,
  };

  Standing open(const Request& request, const std::string& queue, std::uint64_t tag);
  /// Adds the deliveries that waited for it to `receipts`. One that failed may be opened again.
  void close(const Request& request, bool succeeded, Receipts& receipts);

 private:
  std::mutex mutex_;
  /// By identity and attempt, since a retry may arrive before the attempt that queued it is closed.
  std::map<std::pair<std::string, std::int64_t>, Receipts> open_;
  /// The input's revision, by identity.
  std::unordered_map<std::string, std::string> done_;
  std::deque<std::string> oldest_first_;
};

}  // namespace starflow
