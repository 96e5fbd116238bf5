#pragma once

#include "cli/arguments.hpp"
#include "service/trace_watch.hpp"

namespace starflow::cli {

struct Summary {
  /// What was read, by fate, with "invalid" for what got no further and "unread" for whole files.
  Counts inputs;
  TraceWatch::Report report;
  /// Invocations in this process, by outcome.
  Counts invoked;
  double seconds = 0;
  bool interrupted = false;

  Exit exit_code() const;
};

/// As text or JSON, and with what to do next on standard error.
void print_summary(const Arguments& arguments, const Summary& summary);

/// Says on standard error how to go on with traces that are truncated or cannot go on here.
void advise(const Arguments& arguments, const TraceWatch::Report& report);

}  // namespace starflow::cli
