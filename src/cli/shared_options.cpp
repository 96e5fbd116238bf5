#include "cli/shared_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow::cli {
namespace {

std::string flag_for(std::string_view key) {
  std::string flag = fmt::format("--{}", key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

// A list flag may be repeated, or take several values with commas between.
json::array list_from(const Arguments& arguments, std::string_view name) {
  json::array list;
  for (std::string_view rest : arguments.values(name)) {
    for (auto comma = rest.find(','); comma != std::string_view::npos; comma = rest.find(',')) {
      list.emplace_back(rest.substr(0, comma));
      rest.remove_prefix(comma + 1);
    }
    list.emplace_back(rest);
  }
  return list;
}

}  // namespace

const std::vector<Option>& shared_options() {
  static const std::vector<Option> options = {
      {"--config", "FILE", "Settings and actors, in TOML"},
      {"--data", "DIR", "The data folder (default: starflow-data)"},
      {"--amqp", "URL", "Use this RabbitMQ as the bus"},
      {"--couchdb", "URL", "Use this CouchDB as the store"},
      {"--database", "NAME", "The stem of the CouchDB databases (default: starintel)"},
      {"--schema", "FILE", "A JSON Schema that documents with a schema_version must satisfy"},
      {"--enable", "ACTOR", "Turn on an actor that is off by default"},
      {"--max-depth", "N", "Budget: generations below a root (default: 8)"},
      {"--max-hops", "N", "Budget: emits and updates in a row (default: 32)"},
      {"--max-documents", "N", "Budget: documents that one trace derives (default: 100000)"},
      {"--max-fanout", "N", "Budget: outputs of one step (default: 10000)"},
      {"--allow", "RULE", "Expand only this domain with its subdomains, this range, or what @FILE lists"},
      {"--deny", "RULE", "Never expand this domain or range, or what @FILE lists"},
      {"--passive", "", "Run no actor that contacts the subject, or has not said whom it contacts"},
      {"--json", "", "Results as JSON"},
      {"--verbose", "", "Log more"},
      {"--log-json", "", "Log one JSON object a line"},
  };
  return options;
}

Document budget_flags(const Arguments& arguments) {
  Document budgets;
  for (const auto& budget : kBudgetFields) {
    if (const auto value = whole_from(arguments, flag_for(budget.name))) budgets[budget.name] = *value;
  }
  return budgets;
}

Config config_from(const Arguments& arguments, ServerSettings server) {
  if (arguments.has("--verbose")) log::set_level(log::Level::debug);
  if (arguments.has("--log-json")) log::use_json();
  Document flags{{"limits", budget_flags(arguments)}};
  for (const std::string_view key : {"config", "data", "amqp", "couchdb", "database", "schema", "listen"}) {
    if (arguments.has(flag_for(key))) flags[key] = arguments.value(flag_for(key));
  }
  if (arguments.has("--enable")) flags["enable"] = list_from(arguments, "--enable");
  Document scope;
  for (const std::string_view key : {"allow", "deny"}) {
    if (arguments.has(flag_for(key))) scope[key] = list_from(arguments, flag_for(key));
  }
  if (arguments.has("--passive")) scope["passive"] = true;
  flags["scope"] = std::move(scope);
  return load_config(flags, server);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./:,=@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : printable(text, 4096))
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string flags_to_repeat(const Arguments& arguments) {
  std::string flags;
  for (const std::string_view name : {"--config", "--data", "--database", "--schema", "--enable"}) {
    for (const auto& value : arguments.values(name)) flags += fmt::format(" {} {}", name, shell_word(value));
  }
  // These may hold passwords.
  for (const std::string_view name : {"--amqp", "--couchdb"}) {
    if (arguments.has(name)) flags += fmt::format(" {} URL", name);
  }
  return flags;
}

std::optional<Millis> since_from(const Arguments& arguments, const Env& env, std::string_view name) {
  if (!arguments.has(name)) return std::nullopt;
  return as_usage([&] { return parse_since(arguments.value(name), env.clock.now()); });
}

std::optional<std::int64_t> whole_from(const Arguments& arguments, std::string_view name) {
  if (!arguments.has(name)) return std::nullopt;
  const std::string text = arguments.value(name);
  std::int64_t value = -1;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size() ||
      value < 0) {
    throw UsageError(fmt::format("{} takes a whole number, not \"{}\"", name, printable(text)));
  }
  return value;
}

std::optional<Millis> span_from(const Arguments& arguments, std::string_view name) {
  if (!arguments.has(name)) return std::nullopt;
  if (const auto span = parse_duration(arguments.value(name))) return span;
  throw UsageError(fmt::format("{} takes seconds, or a span such as 15m, 1h or 7d, not \"{}\"", name,
                               printable(arguments.value(name))));
}

}  // namespace starflow::cli
