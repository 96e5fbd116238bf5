#include "app/actor_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/builtin.hpp"
#include "app/recipe_config.hpp"
#include "app/sources.hpp"
#include "app/tool_config.hpp"
#include "hosts/plugin_loader.hpp"
#include "hosts/process_actor.hpp"
#include "hosts/service_key.hpp"
#include "model/actor_keys.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/map_to.hpp"
#include "model/text.hpp"
#include "recipes/recipe.hpp"

namespace starflow {
namespace {

[[noreturn]] void throw_unknown_actor(const std::vector<LocalActor>& actors, std::string_view name,
                                      std::string_view hint = {}) {
  std::vector<std::string_view> names;
  names.reserve(actors.size());
  for (const auto& actor : actors) names.emplace_back(actor.name);
  throw UsageError(
      fmt::format("no actor is named \"{}\"{}; the actors are: {}", printable(name), hint, join(names)));
}

// A pattern that no announcement could match is a mistake, such as one that starts with "documents.".
bool is_pattern(std::string_view pattern) {
  const auto dot = pattern.find('.');
  if (dot == std::string_view::npos) return pattern == "#";
  const std::string_view kind = pattern.substr(0, dot);
  std::string_view dtype = pattern.substr(dot + 1);
  if (dtype.ends_with(".#")) dtype.remove_suffix(2);
  const auto is_wild = [](std::string_view word) { return word == "*" || word == "#"; };
  return (kind == "new" || kind == "updated" || is_wild(kind)) && (is_name(dtype) || is_wild(dtype));
}

std::function<bool(const Document&)> field_test(Document wanted) {
  return [wanted = std::move(wanted)](const Document& document) {
    return std::ranges::all_of(wanted, [&](const auto& member) {
      const json::value dataset(member.key() == "dataset" ? dataset_of(document) : "");
      const auto* value = member.key() == "dataset" ? &dataset : field(document, member.key());
      const auto is_it = [&](const json::value& each) {
        return value != nullptr && same_value(*value, each);
      };
      const auto* choices = member.value().if_array();
      return is_it(member.value()) || (choices != nullptr && std::ranges::any_of(*choices, is_it));
    });
  };
}

LocalActor process_actor(const Section& entry, ProcessSpec spec) {
  spec.command = entry.texts("command");
  if (spec.command.empty()) entry.refuse("command", "a program and its arguments");
  LocalActor actor(ActorDefinition{.name = spec.name});
  actor.try_starting = [spec] { try_starting(spec); };
  actor.create = [spec = std::move(spec)](const Document& options) {
    return make_process_actor(spec, options);
  };
  return actor;
}

// Empty if the entry only adjusts a built-in actor.
std::optional<LocalActor> declared_actor(const Section& entry, const ProcessSpec& spec,
                                         const Settings& settings) {
  const std::array<std::string_view, 4> kinds = {"command", "tool", "plugin", "recipe"};
  if (std::ranges::count_if(kinds, [&](std::string_view kind) { return entry.has(kind); }) > 1)
    throw UsageError(fmt::format("actor {} may have only one of: {}", spec.name, join(kinds)));
  if (entry.has("tool")) return tool_actor(entry, spec);
  for (const std::string_view key : {"emit", "exit_codes", "stdin", "skip_bad_lines"}) {
    if (entry.has(key)) entry.refuse(key, "left out, as it is only for a tool");
  }
  if (entry.has("command")) return process_actor(entry, spec);
  if (entry.has("recipe")) {
    if (entry.text("recipe").empty()) entry.refuse("recipe", "the path of a TOML file");
    const auto path = spec.folder / entry.text("recipe");
    return read_recipe(spec.name, read_small_file(path), path.string(), settings);
  }
  if (!entry.has("plugin")) return std::nullopt;
  if (entry.text("plugin").empty()) entry.refuse("plugin", "the path of a shared library");
  return load_plugin(spec.name, spec.folder / entry.text("plugin"));
}

std::vector<Quota> quotas_in(const Section& entry) {
  const bool is_one = entry.has("quota") && !entry.at("quota").is_array();
  const auto texts =
      is_one ? std::vector{std::string(string_at(entry.values(), "quota"))} : entry.texts("quota");
  return map_to(texts, [&](const std::string& text) {
    if (const auto quota = Quota::parse(text)) return *quota;
    entry.refuse("quota",
                 R"(a number for a minute, hour, day or month, such as "500/day", or a list of such)");
  });
}

void apply_terms(LocalActor& actor, const Section& entry) {
  actor.contacts = contacts_in(entry, actor.contacts);
  actor.quotas = quotas_in(entry);
  actor.refresh = entry.span("refresh", 0, 0);
  actor.max_tlp = tlp_level(entry.text("max_tlp", actor.max_tlp));
  if (actor.max_tlp.empty() || is_above_tlp(kShareableTlp, actor.max_tlp))
    entry.refuse("max_tlp", R"("green", "amber", "amber+strict" or "red")");
  if (entry.has("cache")) {
    if (!actor.web || !actor.web->may_cache)
      entry.refuse("cache", "left out, as it is only for recipes and rdap");
    actor.web->cache = entry.span("cache", 0, 0);
  }
  if (entry.has("proxy")) {
    if (!actor.is_on_the_web)
      entry.refuse("proxy", "left out, as Starflow does not make this actor's requests");
    actor.options["proxy"] = entry.text("proxy");
  }
}

void find_paths(LocalActor& actor, const std::filesystem::path& folder) {
  const auto find = [&](json::value& path) {
    if (path.is_string() && !path.get_string().empty())
      path = (folder / std::string_view(path.get_string())).string();
  };
  if (actor.is_on_the_web) actor.path_options.insert(actor.path_options.end(), {"key_file", "ca_file"});
  for (const std::string_view name : actor.path_options) {
    json::value* given = actor.options.if_contains(name);
    if (given != nullptr && given->is_array()) std::ranges::for_each(given->get_array(), find);
    if (given != nullptr) find(*given);
  }
}

void apply_entry(LocalActor& actor, const Section& entry) {
  actor.enabled = entry.flag("enabled", actor.enabled);
  actor.on = entry.texts("on", actor.on);
  if (!std::ranges::all_of(actor.on, is_pattern)) {
    entry.refuse("on",
                 R"(patterns such as "new.domain", "updated.*" or "#", without the leading "documents.")");
  }
  if (entry.has("where")) actor.where = field_test(entry.table("where"));
  actor.repeatable = entry.flag("repeatable", actor.repeatable);
  actor.transient = entry.flag("transient", actor.transient);
  actor.concurrency = static_cast<unsigned>(entry.whole("concurrency", actor.concurrency, 1, 1024));
  actor.rate = entry.number("rate", actor.rate, 0);
  if (entry.has("timeout")) actor.timeout = std::chrono::milliseconds(entry.span("timeout", 0, 1));
  for (const auto& option : entry.table("options")) actor.options[option.key()] = option.value();
  apply_terms(actor, entry);
}

// Two actors would get each other's key.
void check_key_variables(const std::vector<LocalActor>& actors) {
  for (const LocalActor& actor : actors) {
    const auto shares = [&](const LocalActor& other) {
      return other.enabled && other.name != actor.name &&
             key_variable(other.name) == key_variable(actor.name);
    };
    if (const auto other = std::ranges::find_if(actors, shares);
        other != actors.end() && !environment_variable(key_variable(actor.name).c_str()).empty())
      throw UsageError(fmt::format("the actors {} and {} would share {}; rename one", actor.name, other->name,
                                   key_variable(actor.name)));
  }
}

}  // namespace

std::vector<LocalActor> configure_actors(const Section& top, const std::filesystem::path& folder,
                                         const Settings& settings) {
  hide_keys_of_environment();
  std::vector<LocalActor> actors = builtin_actors();
  for (const auto& [file, toml] : built_in_recipes()) {
    const std::string name = std::filesystem::path(file).stem();
    actors.emplace_back(read_recipe(name, toml, name, settings)).enabled = false;
  }
  std::vector<std::string_view> names;
  for (const auto& member : top.table("actors")) names.emplace_back(member.key());
  const Section entries = top.section("actors", names);
  for (const std::string_view name : names) {
    if (!is_name(name)) entries.refuse(name, "named by 1 to 64 letters, digits, _ or -");
    const Section entry = entries.section(
        name,
        {"command", "tool",  "emit",    "exit_codes", "stdin",     "skip_bad_lines", "plugin", "recipe",
         "enabled", "on",    "where",   "repeatable", "transient", "concurrency",    "rate",   "timeout",
         "quota",   "cache", "refresh", "proxy",      "contacts",  "max_tlp",        "options"});
    if (auto declared = declared_actor(
            entry, {.name = std::string(name), .folder = folder, .limits = settings.limits}, settings)) {
      // It takes the place of a built-in actor of the same name.
      std::erase_if(actors, [&](const LocalActor& actor) { return actor.name == name; });
      actors.push_back(std::move(*declared));
    }
    const auto actor = std::ranges::find(actors, name, &LocalActor::name);
    if (actor == actors.end())
      throw_unknown_actor(actors, name, ", and the config gives it no command, tool, plugin or recipe");
    apply_entry(*actor, entry);
    find_paths(*actor, folder);
  }
  for (const auto& name : top.texts("enable")) {
    const auto actor = std::ranges::find(actors, name, &LocalActor::name);
    if (actor == actors.end()) throw_unknown_actor(actors, name);
    actor->enabled = true;
  }
  check_key_variables(actors);
  return actors;
}

Contacts contacts_in(const Section& table, Contacts fallback) {
  if (!table.has("contacts")) return fallback;
  std::string word = ascii_lower(table.text("contacts"));
  std::ranges::replace_if(
      word, [](char letter) { return letter == ' ' || letter == '_'; }, '-');
  const auto* known = std::find(kContactsNames.begin() + 1, kContactsNames.end(), word);
  if (known == kContactsNames.end()) table.refuse("contacts", R"("nobody", "third-party" or "subject")");
  return static_cast<Contacts>(known - kContactsNames.begin());
}

const LocalActor& require_actor(const std::vector<LocalActor>& actors, std::string_view name) {
  const auto actor = std::ranges::find(actors, name, &LocalActor::name);
  if (actor == actors.end()) throw_unknown_actor(actors, name);
  if (!actor->enabled) throw UsageError(fmt::format("the actor {0} is not enabled; add --enable {0}", name));
  return *actor;
}

}  // namespace starflow
