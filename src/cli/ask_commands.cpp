// The commands that answer with a list of documents.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/run.hpp"
#include "cli/shared_options.hpp"
#include "graph/search_summary.hpp"
#include "graph/walks.hpp"
#include "model/json.hpp"
#include "model/label.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

const Option kPredicateOption{"--predicate", "NAME",
                              "Only relations of these kinds: repeat it, or put commas between"};
const Option kDirectionOption{"--direction", "in|out", "Only relations that point this way (default: both)"};

std::vector<Column> with_document_columns(std::vector<Column> first, std::vector<Column> last = {}) {
  const auto of_document = [](std::string title, std::string_view key) {
    return Column{std::move(title),
                  [key](const Document& entry) { return cell(object_at(entry, "document"), key, 40); }};
  };
  first.insert(first.end(),
               {of_document("DTYPE", "dtype"),
                {"VALUE", [](const Document& entry) { return label_of(object_at(entry, "document"), 60); }},
                column("ID", "id")});
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

std::string arrows(const json::array& relations) {
  return join(map_to(relations, [](const json::value& relation) {
    return fmt::format("{} {}", relation.at("direction") == "out" ? "→" : "←",
                       cell(relation.get_object(), "predicate"));
  }));
}

const Column kRelationColumn{"RELATION",
                             [](const Document& entry) { return arrows(array_at(entry, "relations")); }};

WalkFilter walk_filter_from(const Arguments& arguments) {
  WalkFilter filter = as_usage([&] {
    return WalkFilter::as_typed(arguments.values("--predicate"), arguments.value("--direction"),
                                arguments.values("--dtype"));
  });
  filter.any_end = arguments.has("--any-end");
  return filter;
}

int print_entries(const Arguments& arguments, std::string_view plural, const std::vector<Column>& columns,
                  const std::function<Listing(const Paging&)>& fetch) {
  print_list(arguments, plural, columns, std::nullopt,
             [&](const Paging& paging) { return as_usage([&] { return fetch(paging); }); });
  return kComplete;
}

void print_search_summary(const Document& summary) {
  const auto ids = [&](std::string_view key) {
    return join(
        map_to(array_at(summary, key), [](const json::value& id) { return printable(id.get_string()); }));
  };
  print_labelled("Matches", grouped(integer_at(summary, "count")));
  print_labelled("Dtypes", all_counts(object_at(summary, "dtypes")));
  print_labelled("Datasets", all_counts(object_at(summary, "datasets")));
  print_labelled("Exactly", ids("exact"));
  print_labelled("Retracted", ids("retracted"));
}

int search_store(const Arguments& arguments) {
  if (!arguments.has("QUERY"))
    throw UsageError("give something to look for, such as example.org or 'dtype:domain *.example.org'");
  const std::string query = join(arguments.values("QUERY"), " ");
  Config config = config_from(arguments);
  check_query(arguments, query);
  const DocumentFilter filter{.dataset = dataset_from(arguments),
                              .dtypes = listed_words(arguments.values("--dtype")),
                              .query = query};
  const App app(std::move(config), App::Access::read);
  if (arguments.has("--summary")) {
    const Document summary = summarise_search(app.env(), app.graph(), filter);
    print_result(arguments, summary, [&] { print_search_summary(summary); });
    return kComplete;
  }
  if (arguments.has("--count")) {
    const std::int64_t total = search_documents(app.graph(), filter, {.limit = 0}).total;
    print_result(arguments, {{"count", total}}, [&] { print_line(std::to_string(total)); });
    return kComplete;
  }
  return print_entries(arguments, "matches", with_document_columns({}), [&](const Paging& paging) {
    return search_documents(app.graph(), filter, paging).listing;
  });
}

int walk_from_one(const Arguments& arguments) {
  const WalkFilter filter = walk_filter_from(arguments);
  const std::int64_t depth = whole_from(arguments, "--depth").value_or(1);
  const App app(config_from(arguments), App::Access::read);
  const std::string id = document_named(app, arguments, arguments.value("VALUE"));
  const auto columns = depth == 1 ? with_document_columns({kRelationColumn})
                                  : with_document_columns({column("DEPTH", "depth"), kRelationColumn},
                                                          {column("FROM", "from")});
  return print_entries(arguments, "related documents", columns, [&](const Paging& paging) {
    return list_related(app.graph(), id, depth, filter, paging);
  });
}

int walk_between_two(const Arguments& arguments) {
  const WalkFilter filter = walk_filter_from(arguments);
  const App app(config_from(arguments), App::Access::read);
  const std::string from = document_named(app, arguments, arguments.value("A"));
  const std::string to = document_named(app, arguments, arguments.value("B"));
  return print_entries(
      arguments, "path between them", with_document_columns({kRelationColumn}),
      [&](const Paging& paging) { return list_path(app.graph(), from, to, filter, paging); });
}

int walk_from_several(const Arguments& arguments) {
  const WalkFilter filter = walk_filter_from(arguments);
  const App app(config_from(arguments), App::Access::read);
  const auto ids = map_to(arguments.values("VALUE"),
                          [&](const std::string& value) { return document_named(app, arguments, value); });
  const Column relations{"RELATIONS", [](const Document& entry) {
                           return join(
                               map_to(object_at(entry, "relations"),
                                      [](const auto& each) { return arrows(each.value().get_array()); }),
                               "; ");
                         }};
  return print_entries(arguments, "neighbours in common", with_document_columns({}, {relations}),
                       [&](const Paging& paging) { return list_common(app.graph(), ids, filter, paging); });
}

}  // namespace

Command search_command() {
  return {
      "search",
      "Find documents by words, values and fields",
      {{"QUERY", "", R"(Such as: example.org, "a phrase", ip:192.0.2.0/24, dtype:url AND NOT *.example.org)",
        Option::Count::any},
       {"--dataset", "NAME", "Only this dataset"},
       kDtypeOption,
       kLimitOption,
       {"--count", "", "Print only how many match"},
       {"--summary", "", "Print only how many match, by dtype and by dataset"}},
      search_store};
}

Command related_command() {
  return {"related",
          "List the documents around one, the nearest first",
          {{"VALUE", "", "The document, by its value or its id", Option::Count::required},
           {"--depth", "N", "How many relations away (default: 1)"},
           kAnyEndOption,
           kPredicateOption,
           kDirectionOption,
           kDtypeOption,
           kValueDatasetOption,
           kLimitOption},
          walk_from_one};
}

Command path_command() {
  return {"path",
          "Show a shortest way between two documents, along relations in either direction",
          {{"A", "", "A document, by its value or its id", Option::Count::required},
           {"B", "", "Another", Option::Count::required},
           kPredicateOption,
           kDirectionOption,
           kValueDatasetOption,
           kLimitOption},
          walk_between_two};
}

Command common_command() {
  return {"common",
          "List the neighbours that several documents share",
          {{"VALUE", "", "Two or more documents, by their values or ids", Option::Count::any},
           kPredicateOption,
           kDirectionOption,
           kDtypeOption,
           kValueDatasetOption,
           kLimitOption},
          walk_from_several};
}

}  // namespace starflow::cli
