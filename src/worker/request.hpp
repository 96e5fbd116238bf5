// From a message on an actor's queue to a step. No I/O.
#pragma once

#include <optional>

#include "pipeline/records/step.hpp"

namespace starflow {

/// What a worker has in place of an Env. `actors` holds its one actor.
struct Workplace {
  const Settings& settings;
  const Registry& actors;
  const Clock& clock;

  const LocalActor& actor() const { return actors.all().front(); }
};

struct Request {
  Step step;
  Document input;
  /// Addressed straight to its queue, where it reads as the same step again.
  Message source;
  /// The same for requests that one invocation answers.
  std::string identity;
  /// The guard that stops it; empty if none does.
  std::string_view stop;
};

/// Nothing if the message is not for the actor. Throws Invalid if it is, and cannot be used.
std::optional<Request> read_request(const Workplace& place, const std::string& queue, const Message& message);

}  // namespace starflow
