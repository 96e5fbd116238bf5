#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/see_through.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/log.hpp"
#include "service/dead_letters.hpp"

namespace starflow::cli {
namespace {

LetterFilter letter_filter_from(const Arguments& arguments) {
  return {arguments.value("--reason"), arguments.value("--actor")};
}

int count_letters(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const Document counts = count_dead_letters(app.env(), letter_filter_from(arguments));
  print_result(arguments, counts, [&] {
    print_labelled("Letters",
                   (flag_at(counts, "more") ? "at least " : "") + grouped(integer_at(counts, "count")));
    print_labelled("Reasons", all_counts(object_at(counts, "reasons")));
    print_labelled("Actors", all_counts(object_at(counts, "actors")));
  });
  return kComplete;
}

int list_letters(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const std::vector<Column> columns = {column("ID", "id"), column("TIME", "time"), column("REASON", "reason"),
                                       column("MESSAGE", "message", 200)};
  print_list(arguments, "dead letters", columns, since_from(arguments, app.env()), [&](const Paging& paging) {
    return list_dead_letters(app.env(), letter_filter_from(arguments), paging);
  });
  return kComplete;
}

int show_letter(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const Document letter = get_dead_letter(app.env(), arguments.value("ID"));
  print_result(arguments, letter, [&] {
    for (const auto& member : letter)
      print_line(fmt::format("{:<13}{}", std::string_view(member.key()), cell(letter, member.key(), 8000)));
  });
  return kComplete;
}

// One that cannot be dealt with spares the others.
int for_each_letter(const Arguments& arguments, const Env& env,
                    const std::function<Document(const std::string&)>& act) {
  if (arguments.has("--all") == arguments.has("ID"))
    throw UsageError("name the dead letters by their ids, or give --all");
  if (arguments.has("ID") && (arguments.has("--reason") || arguments.has("--actor")))
    throw UsageError("--reason and --actor narrow --all, so give no ids with them");
  const bool as_json = arguments.has("--json");
  int code = kComplete;
  bool first = true;
  const auto deal_with = [&](const std::string& id) {
    const auto report = [&](const std::exception& error) {
      log::error(fmt::format("{}: {}", id, error.what()));
      code = kFailed;
    };
    try {
      const Document result = act(id);
      print(as_json ? (std::exchange(first, false) ? "[" : ",") + to_json(result)
                    : fmt::format("{} {}\n", id, cell(result, "outcome")));
    } catch (const Invalid& error) {
      report(error);
    } catch (const NotFound& error) {
      report(error);
    }
  };
  if (arguments.has("--all")) for_each_dead_letter(env, letter_filter_from(arguments), deal_with);
  for (const auto& id : arguments.values("ID")) deal_with(id);
  if (as_json) print_line(first ? "[]" : "]");
  return code;
}

int replay_letters(const Arguments& arguments) {
  interruption();
  App app(config_from(arguments), App::Access::change);
  TraceWatch traces(app.env());
  const int code = for_each_letter(arguments, app.env(), [&](const std::string& id) {
    Document result = replay_dead_letter(app.env(), id, arguments.has("--as-update"));
    traces.add(std::string(string_at(result, "trace_id")));
    return result;
  });
  if (!app.is_alone()) return code;
  flush_output();
  see_through(app, arguments, traces);
  if (interruption().raised()) return kInterrupted;
  return count_of(app.activity().steps(), "failed") > 0 ? kFailed : code;
}

int drop_letters(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  return for_each_letter(arguments, app.env(),
                         [&](const std::string& id) { return drop_dead_letter(app.env(), id); });
}

}  // namespace

Command dead_letters_command() {
  const Option ids{"ID", "", "The dead letters", Option::Count::any};
  const Option all{"--all", "", "Every dead letter, or all that --reason and --actor leave"};
  const Option reason{"--reason", "REASON", "Only those with this reason"};
  const Option actor{"--actor", "NAME", "Only this actor's"};
  return {
      "dead-letters",
      "List, show, replay and drop what could not be processed",
      {reason, actor, kSinceOption, kLimitOption},
      list_letters,
      {{"list", "List dead letters, newest first", {reason, actor, kSinceOption, kLimitOption}, list_letters},
       {"count", "Count them, by reason and by actor", {reason, actor}, count_letters},
       {"show",
        "Show one, with its original",
        {{"ID", "", "The dead letter", Option::Count::required}},
        show_letter},
       {"replay",
        "Process them again",
        {ids, all, reason, actor, {"--as-update", "", "Merge a conflicting document into the stored one"}},
        replay_letters},
       {"drop", "Delete them for good", {ids, all, reason, actor}, drop_letters}}};
}

}  // namespace starflow::cli
