#pragma once

#include "app/app.hpp"
#include "cli/arguments.hpp"
#include "service/trace_watch.hpp"

namespace starflow::cli {

/// Waits for traces to end, and does their work itself if no server would. Call interruption() before making
/// `app`.
void see_through(App& app, const Arguments& arguments, TraceWatch& traces,
                 std::optional<Millis> timeout = {});
void see_through(App& app, const Arguments& arguments, const std::string& trace_id,
                 std::optional<Millis> timeout = {});

}  // namespace starflow::cli
