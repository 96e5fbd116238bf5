#include "cli/summary.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "gates/gate_record.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/records/step.hpp"
#include "ports/log.hpp"
#include "service/import_report.hpp"

namespace starflow::cli {
namespace {

std::int64_t sum_of(const Counts& counts, std::initializer_list<std::string_view> names) {
  std::int64_t sum = 0;
  for (const std::string_view name : names) sum += count_of(counts, name);
  return sum;
}

std::int64_t rejected_inputs(const Counts& inputs) {
  return sum_of(inputs, {"invalid", "unrecognised", "conflict", "refused", "over_budget", "deleted"});
}

Document summary_json(const Summary& summary) {
  const Counts& inputs = summary.inputs;
  const Counts& counts = summary.report.counts;
  Document traces;
  for (const auto& [state, count] : summary.report.traces) traces[state] = count;
  Document stops;
  for (const auto& [name, count] : counts) {
    if (name.starts_with("stop:")) stops[name.substr(5)] = count;
  }
  const Exit code = summary.exit_code();
  std::string_view state = code == kComplete ? "complete" : "failed";
  if (code == kTruncated) state = traces.contains("truncated") ? "truncated" : "cancelled";
  if (code == kStillRunning) state = "waiting";
  return {{"state", code == kInterrupted ? "interrupted" : state},
          {"read", rejected_inputs(inputs) +
                       sum_of(inputs, {"stored", "updated", "duplicate", "delivered", "retracted"})},
          {"stored", count_of(inputs, "stored")},
          {"updated", count_of(inputs, "updated")},
          {"duplicates", count_of(inputs, "duplicate")},
          {"transient", count_of(inputs, "delivered")},
          {"rejected", rejected_inputs(inputs)},
          {"retracted", count_of(inputs, "retracted") + count_of(counts, "retracted")},
          {"derived", count_of(counts, "new")},
          {"changed", count_of(counts, "changed")},
          {"steps", count_of(counts, "done")},
          {"handed_off", count_of(counts, "handed_off")},
          {"failed", sum_of(counts, {"failed", "rejected"})},
          {"invoked", sum_of(summary.invoked, {"done", "retry", "failed"})},
          {"traces", std::move(traces)},
          {"stops", std::move(stops)},
          {"seconds", static_cast<double>(seconds_to_millis(summary.seconds)) / 1000}};
}

using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// "3 stored, 1 rejected": those of the counts that are not zero.
std::string nonzero(const Document& counts, Labels labels) {
  std::vector<std::string> parts;
  for (const auto& [key, label] : labels) {
    if (const auto count = integer_at(counts, key); count > 0)
      parts.push_back(fmt::format("{} {}", grouped(count), label));
  }
  return join(parts);
}

void print_text(const Document& summary) {
  for (const auto& id : array_at(summary, "ids")) print_labelled("Added", printable(id.get_string(), 600));
  print_import_totals(summary);
  const std::string fates = nonzero(summary, {{"stored", "stored"},
                                              {"updated", "updated"},
                                              {"duplicates", "already stored"},
                                              {"transient", "transient"},
                                              {"rejected", "rejected"}});
  if (summary.contains("inputs")) {
    print_labelled("Rerun", fmt::format("{} on {}", cell(summary, "actor"),
                                        counted(integer_at(summary, "inputs"), "document")));
  } else {
    print_labelled("Read",
                   counted(integer_at(summary, "read"), "input") + (fates.empty() ? "" : ": " + fates));
  }
  if (!object_at(summary, "traces").empty()) {
    const std::string others =
        nonzero(summary, {{"changed", "changed"}, {"handed_off", "handed off"}, {"failed", "failed"}});
    const bool earlier = integer_at(summary, "invoked") < integer_at(summary, "steps");
    print_labelled(
        "Derived",
        fmt::format("{} in {}{}{}", counted(integer_at(summary, "derived"), "document"),
                    counted(integer_at(summary, "steps"), "step"),
                    earlier ? fmt::format(" ({} by this run)", grouped(integer_at(summary, "invoked"))) : "",
                    others.empty() ? "" : "; " + others));
  }
  if (const auto count = integer_at(summary, "retracted"); count > 0)
    print_labelled("Kept out", counted(count, "retracted document"));
  print_labelled("Stopped", all_counts(object_at(summary, "stops")));
  for (const auto& hold : array_at(summary, "waiting"))
    print_labelled("Waiting", describe_waiting(hold.get_object()));
  print_labelled("Traces", all_counts(object_at(summary, "traces")));
  print_labelled("Result",
                 fmt::format("{}, in {:.2f} s", string_at(summary, "state"), number_at(summary, "seconds")));
}

std::string raised_flags(const TraceStatus& status) {
  const Budgets budgets = budgets_in(status.trace.raised, status.trace.budgets);
  std::string flags;
  for (const auto& [name, member] : kBudgetFields) {
    const std::string_view reason = name.substr(4);
    if (count_of(status.counts, fmt::format("stop:{}", reason)) > 0)
      flags += fmt::format(" --max-{} {}", reason, std::max<std::int64_t>(2 * budgets.*member, 1));
  }
  return flags;
}

}  // namespace

Exit Summary::exit_code() const {
  if (interrupted) return kInterrupted;
  // Before any fault, so that a script that repeats the command until it is through comes to all the work.
  if (report.waiting_traces > 0 && report.waiting_traces == count_of(report.traces, "running"))
    return kStillRunning;
  const std::int64_t faults = rejected_inputs(inputs) + count_of(inputs, "unread") +
                              sum_of(report.counts, {"failed", "rejected"}) +
                              sum_of(report.traces, {"running", "failed"});
  if (faults > 0) return kFailed;
  return sum_of(report.traces, {"truncated", "cancelled"}) > 0 ? kTruncated : kComplete;
}

std::string describe_waiting(const Document& hold) {
  return fmt::format("{} of {}, until {}: {}", counted(integer_at(hold, "steps"), "step"),
                     cell(hold, "actor"), cell(hold, "until"), cell(hold, "message"));
}

Document import_totals(const json::array& reports) {
  Document totals;
  for (const std::string_view key : {"found", "skipped"}) {
    Counts sums;
    for (const auto& report : reports) {
      for (const auto& count : object_at(report.get_object(), key))
        sums[count.key()] += count.value().as_int64();
    }
    totals[key] = to_object(sums);
  }
  totals["imports"] = reports;
  return totals;
}

void print_import_totals(const Document& totals) {
  for (const auto& value : array_at(totals, "imports")) {
    const Document& report = value.get_object();
    print_labelled("Source", fmt::format("{}: {}, read as {}", cell(report, "source_id"),
                                         cell(report, "name"), cell(report, "format")));
  }
  if (array_at(totals, "imports").empty()) return;
  print_labelled(
      "Found", object_at(totals, "found").empty() ? "no indicators" : all_counts(object_at(totals, "found")));
  print_labelled("Skipped", all_counts(object_at(totals, "skipped")));
}

void advise(const Arguments& arguments, const TraceWatch::Report& report) {
  const std::string flags = flags_to_repeat(arguments);
  for (const auto& status : report.truncated) {
    log::info(fmt::format("to go further: starflow traces continue {}{}{}", shell_word(status.trace.id),
                          raised_flags(status), flags));
  }
  if (const auto count = count_of(report.traces, "truncated"); count > std::ssize(report.truncated)) {
    log::info(fmt::format("to see all {} truncated traces: starflow traces list --state truncated{}",
                          grouped(count), flags));
  }
  if (count_of(report.counts, "stop:cycle") > 0) log::info(kCycleAdvice);
  if (count_of(report.counts, "stop:tlp") > 0) log::info(kTlpAdvice);
  for (const auto& [actor, hold] : report.holds) {
    log::info(fmt::format("{} waits until {}, as {}. Run the same command again {}, or leave it to `serve`",
                          actor, format_time(hold.until + 999),
                          hold.reason == hold::kPause ? "it was told to: " + hold.message : hold.message,
                          hold.reason == hold::kKey ? "with another key" : "then"));
  }
  if (!report.missing_actors.empty()) {
    log::warning(fmt::format(
        "steps are queued for actors that are not enabled here{}: {}. They run with the next `run` "
        "or `serve` that has them",
        arguments.has("--passive") ? ", or not passive" : "", join(report.missing_actors)));
  }
}

void print_summary(const Arguments& arguments, const Summary& summary) {
  Document result = summary_json(summary);
  for (const auto& [actor, hold] : summary.report.holds) {
    Document described = describe_hold(hold);
    described["actor"] = actor;
    described["steps"] = count_of(summary.report.counts, std::string(kWaitingFor) + actor);
    result.emplace("waiting", json::array()).first->value().as_array().emplace_back(std::move(described));
  }
  if (!summary.ids.empty()) result["ids"] = summary.ids;
  for (const auto& member : summary.imports ? import_totals(*summary.imports) : Document())
    result[member.key()] = member.value();
  for (const auto& member : summary.rerun.value_or(Document())) result[member.key()] = member.value();
  print_result(arguments, result, [&] {
    print_text(result);
    if (result.contains("retraction")) print_retraction(arguments, object_at(result, "retraction"));
  });
  flush_output();
  if (summary.interrupted) log::info("run the same command again to finish the work");
  if (integer_at(result, "rejected") - count_of(summary.inputs, "unrecognised") +
          integer_at(result, "failed") + count_of(summary.report.traces, "failed") >
      0)
    log::info("to see what went wrong: starflow dead-letters" + flags_to_repeat(arguments));
  advise(arguments, summary.report);
}

}  // namespace starflow::cli
