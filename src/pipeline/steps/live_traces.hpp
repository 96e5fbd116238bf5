#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "pipeline/records/env.hpp"

namespace starflow {

/// What this process knows of a trace that has steps in its mailboxes. It is looked at just before each
/// invocation, so that max_documents and a cancellation hold however many steps were taken in advance.
struct LiveTrace {
  std::string id;
  /// Of max_documents: what the store has counted, and what actors here have given since.
  std::atomic<std::int64_t> spent = 0;
  std::atomic<bool> cancelled = false;
  /// For LiveTraces, under its lock.
  std::int64_t read_in_pass = 0;

  void learn(std::int64_t counted, bool is_cancelled);
};

/// Thread safe.
class LiveTraces {
 public:
  /// One for each account of a trace, for as long as anyone holds it.
  std::shared_ptr<LiveTrace> of(const Lineage& lineage);
  /// Brings those in use up to date with what other processes did, the longest unread first.
  void refresh(const Env& env);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<LiveTrace>> live_traces_;
  std::size_t prune_at_ = 0;
  std::int64_t pass_ = 0;
};

}  // namespace starflow
