#pragma once

#include "ports/bus.hpp"

namespace starflow {

inline constexpr int kPublishTries = 3;

struct Unpublished {
  std::size_t place = 0;
  std::string cause;
  /// False if the bus will never take it.
  bool queue_is_full = false;
};

/// Publishes all that the bus takes, and returns the rest. What a full queue rejects is tried three times,
/// and the other queues get it each time.
std::vector<Unpublished> publish_what_is_taken(Bus& bus, std::span<const Message> messages);

}  // namespace starflow
