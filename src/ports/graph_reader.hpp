#pragma once

#include "starflow/actor.hpp"

namespace starflow {

/// Answers actors' questions about the graph. Thread safe. Throws Invalid, a Failure, or Unavailable for an
/// outage of the store.
class GraphReader {
 public:
  using GiveUp = std::function<bool()>;

  virtual ~GraphReader() = default;
  virtual std::vector<Document> related(const std::string& id, const RelatedOptions& options,
                                        const GiveUp& give_up) = 0;
  virtual std::vector<Document> search(const std::string& query, std::size_t limit,
                                       const GiveUp& give_up) = 0;
};

}  // namespace starflow
