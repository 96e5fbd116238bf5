#pragma once

#include <optional>

#include "ports/hold.hpp"
#include "starflow/actor.hpp"

namespace starflow {

/// One message in an actor's mailbox: what the pipeline hands to the runtime.
class Task {
 public:
  virtual ~Task() = default;
  /// The last word, just before the actor would run. If false it does not, and `finish` is not called.
  virtual bool admit() = 0;
  virtual Context& context() = 0;
  /// Whether an earlier run of it met a refusal of the actor's key.
  virtual bool was_refused() const { return false; }
  virtual bool is_last_attempt() const { return false; }
  /// Whether it is there to see what has changed, so that no cached reply will do.
  virtual bool needs_fresh_replies() const { return false; }
  /// From any thread: makes the context's stop_requested() true.
  virtual void request_stop() = 0;
  /// Called once. After a time-out the actor may still be running, and using the context.
  virtual void finish(std::optional<Failure> failure) = 0;
  /// In place of `finish`, before or after the actor has run: it must wait, and be run anew at no cost.
  virtual void hold(const Hold& hold) { finish(Failure::retryable(hold.message)); }
};

}  // namespace starflow
