#pragma once

#include <stdexcept>

namespace starflow {

/// Input that breaks a rule. Trying again cannot help; the message names the cause.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Bytes that are not JSON.
struct Malformed : Invalid {
  using Invalid::Invalid;
};

/// Input past a size limit.
struct TooLarge : Invalid {
  using Invalid::Invalid;
};

/// What was asked for by its id does not exist.
struct NotFound : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A flag, setting or data folder that the operator has to mend. The message says how.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What `work` gives. If it finds its input invalid, that is the operator's to mend.
template <class Work>
auto as_usage(const Work& work) {
  try {
    return work();
  } catch (const Invalid& error) {
    throw UsageError(error.what());
  }
}

}  // namespace starflow
