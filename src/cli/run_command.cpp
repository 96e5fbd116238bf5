#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/feed.hpp"
#include "cli/interruption.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "pipeline/ingest/intents.hpp"
#include "ports/log.hpp"
#include "service/targets.hpp"

namespace starflow::cli {
namespace {

void ingest_portion(Run& run, Portion& portion) {
  std::vector<Item*> requests;
  std::vector<Item*> made;
  for (std::size_t i = 0; i < portion.items.size(); ++i) {
    if (portion.places[i].is_request) requests.push_back(&portion.items[i]);
    if (portion.places[i].is_made) made.push_back(&portion.items[i]);
  }
  std::vector<Outcome> outcomes;
  const bool accepted = run.write([&] {
    give_datasets(run.env, made);
    take_up_unfinished(run.env, requests);
    requests.clear();
    outcomes = submit(run.env, portion.items, portion.letters);
  });
  if (!accepted) return;
  run.read += std::ssize(portion.letters);
  run.summary.inputs["invalid"] += std::ssize(portion.letters);
  run.summary.inputs["unread"] += static_cast<std::int64_t>(portion.unread);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].rejected())
      log::error(fmt::format("{}: {}", describe(portion.places[i]), outcomes[i].message));
    run.note(outcomes[i]);
  }
}

int run_inputs(const Arguments& arguments) {
  const Signal& interrupted = interruption();
  Config config = config_from(arguments);
  if (arguments.has("--actor")) check_addressee(config, arguments.value("--actor"));
  Feed feed(arguments, config.settings);
  const auto feed_all = [&](Run& run) {
    const Preparer preparer = run.env.store.preparer();
    for (Portion portion = feed.next(preparer); !portion.empty() && !interrupted.raised();
         portion = feed.next(preparer)) {
      ingest_portion(run, portion);
      portion = {};
    }
  };
  return carry_out(arguments, std::move(config), {feed_all, [&] { feed.close(); }});
}

}  // namespace

Command run_command() {
  return {"run",
          "Ingest documents or targets, expand them until the recursion ends, and print a summary",
          {{"INPUT", "", "Files of JSON or JSON Lines (- for standard input); with --actor, targets",
            Option::Count::any},
           {"--actor", "NAME", "Give the inputs to this actor as targets"},
           {"--targets", "FILE", "With --actor: a file with one target a line"},
           {"--dataset", "NAME", "For targets, and for documents that name none"}},
          run_inputs};
}

}  // namespace starflow::cli
