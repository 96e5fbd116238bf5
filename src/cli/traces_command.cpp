#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/see_through.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "cli/trace_tree.hpp"
#include "graph/trace_names.hpp"
#include "graph/trace_search.hpp"
#include "graph/traces.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "service/changes.hpp"

namespace starflow::cli {
namespace {

std::string nonzero_counts(const Document& counts, std::initializer_list<std::string_view> names) {
  std::vector<std::string> parts;
  for (const std::string_view name : names) {
    if (const auto count = integer_at(counts, name); count > 0)
      parts.push_back(fmt::format("{} {}", grouped(count), name == "handed_off" ? "handed off" : name));
  }
  return join(parts);
}

std::string stops_of(const Document& trace) {
  return nonzero_counts(object_at(trace, "stops"),
                        {"depth", "hops", "documents", "fanout", "cycle", "fixed-point", "scope", "passive",
                         "tlp", "known-benign", "deleted", "retracted", "deadline", "interrupted"});
}

std::string root_of(const Document& trace) {
  return trace.contains("target") ? fmt::format("{} ({})", cell(trace, "target"), cell(trace, "actor"))
                                  : cell(trace, "root_id");
}

void print_trace(const Document& trace) {
  const auto line = [](std::string_view label, const std::string& text) {
    if (!text.empty()) print_line(fmt::format("{:<11}{}", label, text));
  };
  const Document& counts = object_at(trace, "counts");
  line("Trace", cell(trace, "id"));
  line("State", cell(trace, "state"));
  line("Started", fmt::format("{}, at {}", cell(trace, "started"), cell(trace, "root_id")));
  line("Target", trace.contains("target") ? root_of(trace) : "");
  line("Steps",
       nonzero_counts(counts, {"open", "done", "stopped", "failed", "cancelled", "handed_off", "shared"}));
  line("Documents", nonzero_counts(counts, {"new", "changed", "unchanged", "rejected", "retracted"}));
  line("Stops", stops_of(trace));
  if (object_at(trace, "stops").contains("cycle")) line("", std::string(kCycleAdvice));
  if (object_at(trace, "stops").contains("tlp")) line("", std::string(kTlpAdvice));
  for (const auto& hold : array_at(trace, "waiting")) line("Waiting", describe_waiting(hold.get_object()));
  std::vector<std::string> owners;
  for (const auto& owner : array_at(trace, "waiting_on")) owners.push_back(printable(owner.get_string()));
  line("Waits for", join(owners));
}

int report_trace(const Arguments& arguments, const Document& trace) {
  print_result(arguments, trace, [&] { print_trace(trace); });
  const std::string_view state = string_at(trace, "state");
  if (state == "running") return interruption().raised() ? kInterrupted : kStillRunning;
  if (state == "failed") return kFailed;
  return state == "complete" ? kComplete : kTruncated;
}

int list_all_traces(const Arguments& arguments) {
  TraceFilter filter{.state = arguments.value("--state")};
  try {
    check_trace_state(filter.state);
  } catch (const Invalid& error) {
    throw UsageError(std::string("--") + error.what());
  }
  const App app(config_from(arguments), App::Access::read);
  filter.root_id = as_usage([&] {
    return root_meant_by(app.env(), app.graph(), arguments.value("--root"), arguments.value("--dataset"));
  });
  const auto count = [](std::string title, std::string_view name) {
    return Column{std::move(title), [name](const Document& trace) {
                    return grouped(integer_at(object_at(trace, "counts"), name));
                  }};
  };
  const std::vector<Column> columns = {
      column("TRACE", "id"), column("STATE", "state"), column("STARTED", "started"), count("OPEN", "open"),
      count("DONE", "done"), count("NEW", "new"),      {"STOPS", stops_of},          {"ROOT", root_of}};
  print_list(arguments, "traces", columns, since_from(arguments, app.env()), [&](const Paging& paging) {
    return as_usage(
        [&] { return find_traces(app.env(), app.graph(), arguments.value("--query"), filter, paging); });
  });
  return kComplete;
}

int show_trace(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const auto lines = static_cast<std::size_t>(whole_from(arguments, "--limit").value_or(500));
  const Document trace = get_trace(app.env(), trace_named(app, arguments, arguments.value("ID")));
  print_result(arguments, trace, [&] {
    print_trace(trace);
    print_line("");
    print_trace_tree(app.env(), trace, lines);
  });
  return kComplete;
}

int wait_for_trace(const Arguments& arguments) {
  interruption();
  App app(config_from(arguments), App::Access::read);
  const std::string id = trace_named(app, arguments, arguments.value("ID"));
  see_through(app, arguments, id, span_from(arguments, "--timeout"));
  return report_trace(arguments, get_trace(app.env(), id));
}

int cancel_one_trace(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::change);
  const Document trace = cancel(app.env(), trace_named(app, arguments, arguments.value("ID")));
  print_result(arguments, trace, [&] { print_trace(trace); });
  return kComplete;
}

int continue_one_trace(const Arguments& arguments) {
  interruption();
  App app(config_from(arguments), App::Access::change);
  const std::string id = trace_named(app, arguments, arguments.value("ID"));
  as_usage([&] { resume(app.env(), id, budget_flags(arguments)); });
  if (app.is_alone()) see_through(app, arguments, id);
  const int code = report_trace(arguments, get_trace(app.env(), id));
  return code == kStillRunning || !app.is_alone() ? kComplete : code;
}

int diff_two_traces(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const std::string first = trace_named(app, arguments, arguments.value("ID"));
  const Document diff =
      arguments.has("LATER")
          ? diff_traces(app.env(), first, trace_named(app, arguments, arguments.value("LATER")))
          : diff_traces(app.env(), "", first);
  print_result(arguments, diff, [&] {
    print_line(fmt::format("From trace {} to {}", cell(diff, "before"), cell(diff, "after")));
    bool differs = false;
    for (const std::string_view kind : {"appeared", "changed", "gone", "not_looked_at"}) {
      for (const auto& id : array_at(diff, kind)) {
        print_line(fmt::format("{:<15}{}", kind == "not_looked_at" ? "not looked at" : kind,
                               printable(id.get_string(), 600)));
        for (const auto& change : kind == "changed" ? array_at(diff, "changes") : json::array()) {
          if (change.at("id") == id)
            print_line(fmt::format("{:<17}{}", "", describe_field_change(change.get_object())));
        }
      }
      differs = differs || !array_at(diff, kind).empty();
    }
    for (const std::string_view kind : {"appeared", "gone"}) {
      for (const auto& value : array_at(diff, fmt::format("relations_{}", kind))) {
        const Document& relation = value.get_object();
        print_line(fmt::format("{:<15}{} → {}  ({})", kind, cell(relation, "source"),
                               cell(relation, "target"), cell(relation, "predicate")));
        differs = true;
      }
    }
    if (!differs) print_line("Nothing changed.");
  });
  return kComplete;
}

}  // namespace

Command traces_command() {
  const std::vector<Option> filters = {{"--root", "ID", "Only the traces of this document or target"},
                                       {"--query", "QUERY", "Only those whose root this search finds"},
                                       {"--state", "STATE", "Only those in this state"},
                                       kValueDatasetOption,
                                       kSinceOption,
                                       kLimitOption};
  const Option id{"ID", "", "A trace's id or the start of it, or a root's id or value for its latest trace",
                  Option::Count::required};
  return {"traces",
          "See how recursions stand and how they ended; cancel or continue them",
          filters,
          list_all_traces,
          {{"list", "List traces, newest first", filters, list_all_traces},
           {"show",
            "Draw a trace as a tree, with its stops",
            {id, kValueDatasetOption, {"--limit", "N", "Lines of the tree (default: 500)"}},
            show_trace},
           {"wait",
            "Wait for a trace to end, and exit as `run` does",
            {id, kValueDatasetOption, {"--timeout", "SPAN", "Exit 4 if it still runs after this long"}},
            wait_for_trace},
           {"cancel", "Stop a trace", {id, kValueDatasetOption}, cancel_one_trace},
           {"continue",
            "Resume a truncated or cancelled trace, with the budgets that --max-depth and the like give",
            {id, kValueDatasetOption},
            continue_one_trace},
           {"diff",
            "Compare a firing of a target with the one before, or two traces",
            {id, kValueDatasetOption, {"LATER", "", "The later trace"}},
            diff_two_traces}}};
}

}  // namespace starflow::cli
