// What a worker publishes for a message before it acknowledges it. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "items/derivation.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "ports/hold.hpp"
#include "worker/request.hpp"

namespace starflow {

/// A failed step, as it waits on the actor's queue of retries.
struct Retry {
  DeadLetter letter;
  std::int64_t attempts = 0;
  Millis due = 0;

  /// Throws Invalid.
  static Retry parse(std::string_view body);
};

struct Answer {
  /// Events and outputs.
  std::vector<Message> messages;
  /// With a `due` it is tried again. Without, it is a dead letter.
  std::optional<Retry> failure;

  std::size_t bytes() const;
};

Answer answer_stop(const Workplace& place, const Step& step, std::string_view reason);
Answer answer_invalid(const Workplace& place, const std::string& queue, Message message,
                      std::string_view fault);
Answer answer_run(const Workplace& place, const Request& request, Derived derived,
                  const std::optional<Failure>& failure);
Answer answer_hold(const Workplace& place, const Request& request, const Derived& derived, const Hold& hold);

/// To the queue of retries, or as a dead letter to the server.
Message failure_message(const Retry& failure);

}  // namespace starflow
