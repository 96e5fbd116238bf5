#pragma once

#include "hosts/signal.hpp"

namespace starflow::cli {

/// Raised by SIGINT or SIGTERM; a second one ends the process at once. The first call must come before any
/// thread is started, since threads inherit the blocking of these signals.
const Signal& interruption();

/// Returns once `stop` is raised. The process then has nine seconds left, however long its stopping takes.
void wait_to_stop(const Signal& stop);

}  // namespace starflow::cli
