#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/ingest/screening.hpp"
#include "ports/log.hpp"
#include "service/imports.hpp"

namespace starflow::cli {
namespace {

std::optional<IndicatorType> type_from(const Arguments& arguments) {
  if (!arguments.has("--type")) return std::nullopt;
  const auto* dtype = std::ranges::find(kIndicatorDtypes, arguments.value("--type"));
  if (dtype == kIndicatorDtypes.end()) throw UsageError("--type is one of: " + join(kIndicatorDtypes));
  return static_cast<IndicatorType>(dtype - kIndicatorDtypes.begin());
}

int add_values(const Arguments& arguments) {
  if (!arguments.has("VALUE")) throw UsageError("name a value, such as example.org");
  const auto type = type_from(arguments);
  const std::string dataset = dataset_from(arguments);
  const auto feed = [&](Run& run) {
    std::vector<Item> items;
    for (const std::string& value : arguments.values("VALUE")) {
      if (const auto indicator = parse_indicator(value, type)) {
        if (std::error_code error; std::filesystem::is_regular_file(value, error)) {
          log::warning(fmt::format("{0} is taken as a {1}; to read the file, use `starflow import {0}`",
                                   shell_word(value), indicator->dtype()));
        }
        items.push_back(item_for_value(*indicator, dataset, run.env.clock.now()));
      } else {
        log::error(fmt::format("\"{}\" {}", printable(value, 300), why_not_recognised(value, type)));
        ++run.summary.inputs["unrecognised"];
      }
    }
    std::vector<Outcome> outcomes;
    run.write([&] { outcomes = submit(run.env, items); });
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      const std::string_view id = id_of(items[i].document);
      if (outcomes[i].rejected()) log::error(fmt::format("{}: {}", printable(id), outcomes[i].message));
      if (outcomes[i].fate == Fate::retracted)
        log::warning(fmt::format("{} {}", printable(id), why_kept_out(outcomes[i])));
      if (outcomes[i].fate != Fate::retracted) run.summary.ids.emplace_back(id);
      run.note(outcomes[i]);
    }
  };
  return carry_out(arguments, config_from(arguments), {feed});
}

}  // namespace

Command add_command() {
  return {
      "add",
      "Store domains, addresses, networks, URLs, email addresses, hashes or CVEs, and run the actors on them",
      {{"VALUE", "", "As you have it: defanged, with a port, in any case", Option::Count::any},
       {"--type", "DTYPE", "Take each value as this. With domain, any suffix will do"},
       {"--dataset", "NAME", "Where to store them (default: default)"}},
      add_values};
}

}  // namespace starflow::cli
