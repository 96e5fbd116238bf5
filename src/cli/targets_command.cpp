#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/ingest/screening.hpp"
#include "ports/log.hpp"
#include "service/targets.hpp"

namespace starflow::cli {
namespace {

std::string span_text(Millis span) {
  for (const auto& [unit, letter] :
       {std::pair(86'400'000, 'd'), std::pair(3'600'000, 'h'), std::pair(60'000, 'm')}) {
    if (span % unit == 0) return fmt::format("{}{}", span / unit, letter);
  }
  return fmt::format("{}s", static_cast<double>(span) / 1000);
}

int list_stored_targets(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const auto of_field = [](std::string title, std::string_view name) {
    return Column{std::move(title),
                  [name](const Document& target) { return printable(text(target, name), 80); }};
  };
  const std::vector<Column> columns = {
      column("ID", "_id"),
      of_field("ACTOR", "actor"),
      of_field("TARGET", "target"),
      {"DATASET", [](const Document& target) { return printable(dataset_of(target)); }},
      {"EVERY",
       [](const Document& target) { return is_recurring(target) ? span_text(delay_of(target)) : "once"; }},
      column("NEXT", "_next")};
  print_list(arguments, "targets", columns, since_from(arguments, app.env()), [&](const Paging& paging) {
    Listing page = list_targets(app.env(), arguments.value("--actor"), paging);
    add_next_firings(app.env(), page.items);
    return page;
  });
  return kComplete;
}

int add_targets(const Arguments& arguments) {
  const Millis every = span_from(arguments, "--every").value_or(0);
  if (arguments.has("--every") && every < 1000) throw UsageError("--every must be at least 1 second");
  if (arguments.has("--report-changes") && every == 0)
    throw UsageError("--report-changes compares firings, so it needs --every");
  if (!arguments.has("TARGET")) throw UsageError("name at least one target");
  Config config = config_from(arguments);
  check_addressee(config, arguments.value("--actor"));
  const App app(std::move(config), App::Access::create);
  const Env& env = app.env();

  std::vector<Item> items;
  for (const auto& subject : arguments.values("TARGET")) {
    Document target = make_target(arguments.value("--actor"), subject, arguments.value("--dataset"), every,
                                  env.clock.now());
    Message source = local_source(kIngestKey, target, to_json(target));
    items.push_back(make_item(std::move(target), source, env.settings, env.clock.now()));
  }
  give_datasets(env, map_to(items, [](Item& item) { return &item; }));
  for (Item& item : items) {
    // Sending a recurring target again merges it, so what is left out would stay.
    const bool reports = arguments.has("--report-changes");
    if (reports || reports_changes(fetch_document(env.store, id_of(item.document)).value_or(Document())))
      item.document["report_changes"] = reports;
  }
  const auto outcomes = submit(env, items);
  json::array added;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (outcomes[i].rejected()) throw Invalid(outcomes[i].message);
    if (outcomes[i].fate == Fate::retracted) throw Invalid("the target " + why_kept_out(outcomes[i]));
    added.emplace_back(outcomes[i].document(items[i]));
    if (!arguments.has("--json")) print_line(id_of(items[i].document));
  }
  if (arguments.has("--json")) print_line(to_json(added));
  if (app.is_alone()) log::info("no server runs on this data folder; the work starts with `starflow serve`");
  return kComplete;
}

int change_one_target(const Arguments& arguments) {
  Document request;
  if (const auto every = span_from(arguments, "--every")) request["every"] = seconds_value(*every);
  if (arguments.has("--report-changes") && arguments.has("--no-report-changes"))
    throw UsageError("give --report-changes or --no-report-changes, not both");
  if (arguments.has("--report-changes") || arguments.has("--no-report-changes"))
    request["report_changes"] = arguments.has("--report-changes");
  if (request.empty()) throw UsageError("give --every, --report-changes or --no-report-changes");
  const App app(config_from(arguments), App::Access::change);
  const Document schedule = change_schedule(app.env(), arguments.value("ID"), request);
  print_result(arguments, schedule, [&] {
    print_line(fmt::format("{} recurs every {}{}.", cell(schedule, "id"),
                           span_text(seconds_to_millis(schedule.at("every").to_number<double>())),
                           flag_at(schedule, "report_changes") ? ", and reports changes" : ""));
  });
  return kComplete;
}

int stop_one_target(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::change);
  const std::string id = arguments.value("ID");
  stop_target(app.env(), id);
  print_result(arguments, {{"id", id}, {"recurring", false}},
               [&] { print_line(fmt::format("{} no longer recurs.", printable(id, 600))); });
  return kComplete;
}

}  // namespace

Command targets_command() {
  const std::vector<Option> filters = {{"--actor", "NAME", "Only this actor's"}, kSinceOption, kLimitOption};
  return {
      "targets",
      "List, add, change and stop targets",
      filters,
      list_stored_targets,
      {{"list", "List stored targets, with the next firing of each that recurs", filters,
        list_stored_targets},
       {"add",
        "Submit targets for a server to deliver, and print their ids",
        {{"TARGET", "", "What to work on", Option::Count::any},
         {"--actor", "NAME", "Who works on it", Option::Count::required},
         {"--every", "SPAN", "Deliver it now and then at this interval: seconds, or such as 15m, 1h, 7d"},
         {"--report-changes", "", "Store a `change` document whenever a firing differs from the one before"},
         {"--dataset", "NAME", "The dataset of the target and of all it leads to"}},
        add_targets},
       {"change",
        "Change a recurring target's interval, or whether it reports changes",
        {{"ID", "", "The target", Option::Count::required},
         {"--every", "SPAN", "The new interval"},
         {"--report-changes", "", "Store a `change` document whenever a firing differs from the one before"},
         {"--no-report-changes", "", "No longer do so"}},
        change_one_target},
       {"stop",
        "End a target's schedule, and keep the target",
        {{"ID", "", "The target", Option::Count::required}},
        stop_one_target}}};
}

}  // namespace starflow::cli
