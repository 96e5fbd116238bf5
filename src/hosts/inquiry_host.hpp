#pragma once

#include "hosts/host.hpp"

namespace starflow {

/// Runs an actor on the web: up to `concurrency` steps at a time, with no thread of its own. Its time-out is
/// for each request.
std::unique_ptr<Runtime> inquiry_host(const LocalActor& actor, const WebKind& kind,
                                      const Surroundings& around, std::size_t capacity, Runtime::Done done);

}  // namespace starflow
