#pragma once

#include <stdexcept>

namespace starflow {

/// The store or bus cannot serve now: it is down, blocked or out of disk. Any part of the call may have taken
/// effect. The work waits and is done again, and that uses up no attempts.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace starflow
