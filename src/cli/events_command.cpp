#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "graph/documents.hpp"
#include "model/json.hpp"

namespace starflow::cli {
namespace {

int list_actor_events(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const EventFilter filter{arguments.value("--actor"), arguments.value("--type"),
                           trace_filter_from(app, arguments)};
  const std::vector<Column> columns = {
      {"TIME",
       [](const Document& event) { return format_time(seconds_to_millis(number_at(event, "timestamp"))); }},
      column("ACTOR", "actorName"),
      column("TYPE", "eventType", 40),
      column("SOURCE", "sourceId", 80),
      column("DETAILS", "details", 160)};
  print_list(arguments, "events", columns, since_from(arguments, app.env()),
             [&](const Paging& paging) { return list_events(app.env(), filter, paging); });
  return kComplete;
}

}  // namespace

Command events_command() {
  const std::vector<Option> filters = {{"--actor", "NAME", "Only this actor's"},
                                       {"--type", "TYPE", "Only this type, such as stopped"},
                                       {"--trace", "ID", "Only this trace's"},
                                       kValueDatasetOption,
                                       kSinceOption,
                                       kLimitOption};
  const std::string help = "List actor events, newest first";
  return {"events", help, filters, list_actor_events, {{"list", help, filters, list_actor_events}}};
}

}  // namespace starflow::cli
