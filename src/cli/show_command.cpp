#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/naming.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "graph/show.hpp"
#include "model/annotation.hpp"
#include "model/envelope.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

void print_fields(const Document& fields, const Document& document) {
  for (const auto& member : fields) {
    const std::string_view key = member.key();
    const json::value& value = member.value();
    if (key == "data" && value.is_object() && &fields == &document) {
      print_fields(value.get_object(), document);
    } else if (!key.starts_with('_') && key != "extensions" && value != json::array() && value != "" &&
               !value.is_null()) {
      const bool is_time = is_own_date(document, key) && value.is_int64();
      print_line(fmt::format(
          "  {:<18} {}", printable(key, 60),
          is_time ? format_time(seconds_to_millis(value.to_number<double>())) : cell(fields, key, 1000)));
    }
  }
}

void print_shown(const Document& shown) {
  const Document& document = object_at(shown, "document");
  print_line(cell(shown, "id"));
  print_fields(document, document);
  const Annotation annotation = Annotation::of(document);
  if (!annotation.tags.empty()) print_line("\nTags: " + printable(join(annotation.tags), 2000));
  if (!annotation.note.empty()) print_line("\nNote: " + printable(annotation.note, 10'000));
  print_line(shown.at("first_seen").is_null()
                 ? "\nWhen it was seen is not known."
                 : fmt::format("\nFirst seen {}, last seen {}", cell(shown, "first_seen"),
                               cell(shown, "last_seen")));
  for (const auto& value : array_at(shown, "sightings")) {
    const Document& seen = value.get_object();
    print_line(fmt::format("  {:<18} {}{}{}", cell(seen, "source"),
                           counted(integer_at(seen, "count"), "time"),
                           seen.at("last_seen").is_null() ? "" : ", last ", cell(seen, "last_seen")));
  }
  if (array_at(shown, "relations").empty()) print_line("\nNo relations.");
  for (const auto& value : array_at(shown, "relations")) {
    const Document& kind = value.get_object();
    const json::array& ids = array_at(kind, "ids");
    print_line(fmt::format("\n{} {} ({})", kind.at("direction") == "out" ? "→" : "←", cell(kind, "predicate"),
                           grouped(integer_at(kind, "count"))));
    for (const auto& id : ids) print_line("  " + printable(id.get_string(), 600));
    if (const auto more = integer_at(kind, "count") - std::ssize(ids); more > 0)
      print_line(fmt::format("  … and {} more, which `starflow related` lists", grouped(more)));
  }
  if (flag_at(shown, "more_relations")) print_line("\n… and more kinds of relation.");
}

int show_one_document(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  const Document shown = show_document(app.graph(), document_named(app, arguments, arguments.value("VALUE")),
                                       arguments.has("--any-end"));
  print_result(arguments, shown, [&] { print_shown(shown); });
  return kComplete;
}

}  // namespace

Command show_command() {
  return {"show",
          "Show a document, when and from whom it was seen, and its relations",
          {{"VALUE", "", "The document, by its value or its id", Option::Count::required},
           kValueDatasetOption,
           kAnyEndOption},
          show_one_document};
}

}  // namespace starflow::cli
