#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "graph/show.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "service/corrections.hpp"

namespace starflow::cli {
namespace {

int list_all_datasets(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const auto count = [](std::string title, std::string_view key) {
    return Column{std::move(title),
                  [key](const Document& dataset) { return grouped(integer_at(dataset, key)); }};
  };
  const auto dtypes = [](const Document& dataset) {
    Document counts = object_at(dataset, "dtypes");
    counts.stable_erase("relation");
    return printable(all_counts(counts), 200);
  };
  print_list(arguments, "datasets",
             {column("DATASET", "name"),
              count("DOCUMENTS", "documents"),
              count("RELATIONS", "relations"),
              {"DTYPES", dtypes}},
             {}, [&](const Paging& paging) { return list_datasets(app.graph(), paging); });
  return kComplete;
}

void confirm(const Document& dataset) {
  const std::string what = fmt::format("the dataset {}, with {}", cell(dataset, "name"),
                                       counted(integer_at(dataset, "documents"), "document"));
  if (isatty(STDIN_FILENO) == 0)
    throw UsageError(fmt::format("this would erase {}, for good; to do so, add --yes", what));
  std::cerr << "This erases " << what << ", for good. Go on? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  if (!is_word_in(ascii_lower(trimmed(answer, " \t\r")), " y yes "))
    throw std::runtime_error("nothing was erased");
}

int delete_dataset(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::change);
  const std::string name = arguments.value("NAME");
  if (!arguments.has("--yes")) confirm(describe_dataset(app.env(), app.graph(), name));
  const Document erased = erase_dataset({app.env(), app.graph()}, name);
  print_result(arguments, erased, [&] {
    print_line(fmt::format("Erased {}, {}, {} and {}.", counted(integer_at(erased, "documents"), "document"),
                           counted(integer_at(erased, "traces"), "trace"),
                           counted(integer_at(erased, "retractions"), "retraction"),
                           counted(integer_at(erased, "dead_letters"), "dead letter")));
    print_line("To clear their bytes from the disk too: starflow compact" + flags_to_repeat(arguments));
  });
  return kComplete;
}

}  // namespace

Command datasets_command() {
  return {"datasets",
          "List the datasets with their counts, or erase one",
          {kLimitOption},
          list_all_datasets,
          {{"list", "List the datasets, with their counts", {kLimitOption}, list_all_datasets},
           {"delete",
            "Erase a dataset for good, with its history, retractions, traces and dead letters",
            {{"NAME", "", "The dataset", Option::Count::required}, {"--yes", "", "Ask for no confirmation"}},
            delete_dataset}}};
}

}  // namespace starflow::cli
