// From the public queues to ingest.
#pragma once

#include <string>
#include <vector>

#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/dead_letter.hpp"

namespace starflow {

/// The most deliveries that are ingested together.
inline constexpr std::size_t kIntakeBatch = 500;
/// The footprint at which a batch of items is full, however few they are.
inline constexpr std::size_t kIngestBytes = std::size_t{4} << 20U;
/// Of the ingest queue. With two, one batch is parsed and announced while the store writes the other.
inline constexpr std::size_t kIngestThreads = 2;

/// The queues that a server consumes on a shared bus.
std::vector<QueueSpec> intake_queues(const Registry& actors);

/// Deliveries from one of those queues, parsed once so that a retry keeps the ids it gave.
class IntakeBatch {
 public:
  IntakeBatch(const Env& env, std::string queue, std::vector<Delivery> deliveries)
      : env_(env), queue_(std::move(queue)), deliveries_(std::move(deliveries)) {}
  /// Write, announce, acknowledge. May be called again after Unavailable.
  void process();

 private:
  void parse_part();
  void take(Message message, bool redelivered);

  const Env& env_;
  std::string queue_;
  std::vector<Delivery> deliveries_;
  std::size_t parsed_ = 0;
  // Of the part that is under way.
  std::vector<Item> items_;
  std::vector<DeadLetter> letters_;
  std::vector<std::uint64_t> tags_;
};

/// Ingests items and stores letters, in transactions of its own. An item that trips a fault becomes a letter
/// alone. After Unavailable it may be called again with the same items.
std::vector<Outcome> take_in(const Env& env, std::span<Item> items, const std::vector<DeadLetter>& letters);

}  // namespace starflow
