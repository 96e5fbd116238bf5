// The two doors to ingest: the public queues, and direct submission by HTTP or a file.
#pragma once

#include <string>
#include <vector>

#include "pipeline/dead_letter.hpp"
#include "pipeline/outcome.hpp"

namespace starflow {

/// The most deliveries that are ingested together.
inline constexpr std::size_t kIntakeBatch = 500;
/// Of the ingest queue. With two, one batch is parsed and announced while the store writes the other.
inline constexpr std::size_t kIngestThreads = 2;

/// The queues that a server consumes on a shared bus.
std::vector<QueueSpec> intake_queues(const Registry& actors);

/// Deliveries from one of those queues, parsed once so that a retry keeps the ids it gave.
class IntakeBatch {
 public:
  IntakeBatch(const Env& env, std::string queue, std::vector<Delivery> deliveries);
  /// Write, announce, acknowledge. May be called again after Unavailable.
  void process();

 private:
  void take(Message message, bool redelivered);

  const Env& env_;
  std::string queue_;
  std::vector<Item> items_;
  std::vector<DeadLetter> letters_;
  std::vector<std::uint64_t> tags_;
};

/// Ingests items, and buries letters, that no queue holds. They are accepted when it returns. After
/// Unavailable it may be called again with the same items.
std::vector<Outcome> submit(const Env& env, std::vector<Item>& items,
                            const std::vector<DeadLetter>& letters = {});

/// Announces and dispatches what a `submit` may have written before it died.
void respread(const Env& env, const Document& note);

}  // namespace starflow
