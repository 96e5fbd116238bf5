#pragma once

#include "pipeline/records/env.hpp"

namespace starflow {

struct KeyedTarget {
  enum class Status { accepted, duplicate, conflict };
  std::string id;
  Status status = Status::accepted;
};

/// Submits a target, unless one was submitted with its key: the request's "idempotency_key", or else
/// `other_key`. The request may be a whole target of any generation. Throws Invalid.
KeyedTarget submit_keyed_target(const Env& env, Document request, std::string_view other_key);

}  // namespace starflow
