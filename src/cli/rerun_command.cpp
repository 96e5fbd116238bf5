#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "graph/retractions.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/operations/rerun.hpp"
#include "service/corrections.hpp"

namespace starflow::cli {
namespace {

int rerun_actor(const Arguments& arguments) {
  const Document request =
      request_from(arguments, {"--actor", "--query", "--dataset"}, {}, {"--all", "--replace", "--dry-run"});
  Config config = config_from(arguments);
  check_addressee(config, arguments.value("--actor"));
  if (arguments.has("--dry-run")) {
    const App app(std::move(config), App::Access::read);
    const Document answer = as_usage([&] { return rerun({app.env(), app.graph()}, request); });
    print_result(arguments, answer, [&] {
      const auto inputs = integer_at(answer, "inputs");
      print_line(fmt::format("{} would run on {}.", cell(answer, "actor"), counted(inputs, "document")));
      for (const auto& id : array_at(answer, "input_ids")) print_line("  " + printable(id.as_string(), 600));
      if (const auto more = inputs - std::ssize(array_at(answer, "input_ids")); more > 0)
        print_line(fmt::format("  … and {} more", grouped(more)));
    });
    return kComplete;
  }
  Document answer;
  const auto feed = [&](Run& run) {
    answer = as_usage([&] { return rerun({run.env, run.graph}, request); });
    run.watch.add(text_at(answer, "trace_id"));
  };
  const auto sum_up = [&](Run& run) {
    if (const auto replaced = load_operation(run.env, retraction_of_trace(text_at(answer, "trace_id"))))
      answer["retraction"] = describe_retraction(*replaced);
    run.summary.rerun = answer;
  };
  return carry_out(arguments, std::move(config), {.feed = feed, .sum_up = sum_up});
}

}  // namespace

Command rerun_command() {
  return {"rerun",
          "Run an actor on the stored documents that it subscribes to and has not seen",
          {{"--actor", "NAME", "The actor", Option::Count::required},
           {"--query", "QUERY", "Only on the documents that a search finds"},
           {"--dataset", "NAME", "Only in this dataset"},
           {"--all", "", "Also on those that it has seen"},
           {"--replace", "", "The same, and retract what it derived before and no longer does"},
           {"--dry-run", "", "Say what it would run on, and change nothing"}},
          rerun_actor};
}

}  // namespace starflow::cli
