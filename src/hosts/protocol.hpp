// The JSON Lines that a process actor reads and writes.
#pragma once

#include <optional>
#include <string>

#include "starflow/actor.hpp"

namespace starflow {

/// With its line feed. `options` is JSON text.
std::string step_line(const Context& step, std::string_view options);

/// What a line says about its step.
struct Ending {
  bool ends_step = false;
  std::optional<Failure> failure;
  /// If it asks something, the line to send back.
  std::string answer;
  std::optional<RetryAfter> pause;
};

/// Thrown for a line that is not the protocol.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Hands the line's output to the step. Throws ProtocolError, or what the step throws.
Ending apply_line(std::string_view line, std::size_t max_nesting, Context& step);

}  // namespace starflow
