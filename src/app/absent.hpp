// Stand-ins for a back end that a command has no need to open.
#pragma once

#include <memory>

#include "ports/bus.hpp"
#include "ports/store.hpp"

namespace starflow {

/// Has no backlog. Sending throws UsageError with `advice`.
std::unique_ptr<Bus> absent_bus(std::string advice);
/// Any use throws UsageError with `advice`.
std::unique_ptr<Store> absent_store(std::string advice);

}  // namespace starflow
