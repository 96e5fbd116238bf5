#pragma once

#include "cli/arguments.hpp"
#include "service/trace_watch.hpp"

namespace starflow::cli {

inline constexpr std::string_view kCycleAdvice =
    "A cycle stop keeps an actor off what descends from its own output. To allow that, give it `repeatable = "
    "true`.";

inline constexpr std::string_view kTlpAdvice =
    "A tlp stop keeps what was imported as TLP AMBER or RED from third parties. Give the actor `max_tlp = "
    "\"amber\"`, or `contacts = \"nobody\"` if that is so, and continue the trace.";

struct Summary {
  /// What was read, by fate, with "invalid" for what got no further, "unrecognised" for the same with no dead
  /// letter, and "unread" for whole files.
  Counts inputs;
  TraceWatch::Report report;
  /// Invocations in this process, by outcome.
  Counts invoked;
  double seconds = 0;
  bool interrupted = false;
  /// For `add`: the documents that the values are.
  json::array ids;
  /// For `import`: the report on each file.
  std::optional<json::array> imports;
  /// For `rerun`: what it ran on, and the "retraction" of what it replaced.
  std::optional<Document> rerun;

  Exit exit_code() const;
};

/// As text or JSON, and with what to do next on standard error.
void print_summary(const Arguments& arguments, const Summary& summary);

void print_retraction(const Arguments& arguments, const Document& retraction);

/// One of a trace's or a summary's `waiting`.
std::string describe_waiting(const Document& hold);

/// `found` and `skipped` by type for all the files, and the reports as `imports`.
Document import_totals(const json::array& reports);
void print_import_totals(const Document& totals);

/// Says on standard error how to go on with traces that are truncated or cannot go on here.
void advise(const Arguments& arguments, const TraceWatch::Report& report);

}  // namespace starflow::cli
