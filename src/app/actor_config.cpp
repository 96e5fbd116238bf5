#include "app/actor_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/builtin.hpp"
#include "app/tool_config.hpp"
#include "hosts/plugin_loader.hpp"
#include "hosts/process_actor.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

[[noreturn]] void throw_unknown_actor(const std::vector<ActorDefinition>& actors, std::string_view name,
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

ActorDefinition process_actor(const Section& entry, ProcessSpec spec) {
  spec.command = entry.texts("command");
  if (spec.command.empty()) entry.refuse("command", "a program and its arguments");
  ActorDefinition actor{.name = spec.name};
  actor.create = [spec = std::move(spec)](const Document& options) {
    return make_process_actor(spec, options);
  };
  return actor;
}

// Empty if the entry only adjusts a built-in actor.
std::optional<ActorDefinition> declared_actor(const Section& entry, const ProcessSpec& spec) {
  const std::array<std::string_view, 3> kinds = {"command", "tool", "plugin"};
  if (std::ranges::count_if(kinds, [&](std::string_view kind) { return entry.has(kind); }) > 1)
    throw UsageError(fmt::format("actor {} may have only one of: {}", spec.name, join(kinds)));
  if (entry.has("tool")) return tool_actor(entry, spec);
  for (const std::string_view key : {"emit", "exit_codes", "stdin", "skip_bad_lines"}) {
    if (entry.has(key)) entry.refuse(key, "left out, as it is only for a tool");
  }
  if (entry.has("command")) return process_actor(entry, spec);
  if (!entry.has("plugin")) return std::nullopt;
  if (entry.text("plugin").empty()) entry.refuse("plugin", "the path of a shared library");
  return load_plugin(spec.name, spec.folder / entry.text("plugin"));
}

void apply_entry(ActorDefinition& actor, const Section& entry) {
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
}

}  // namespace

std::vector<ActorDefinition> configure_actors(const Section& top, const std::filesystem::path& folder,
                                              const SizeLimits& limits) {
  std::vector<ActorDefinition> actors = builtin_actors();
  std::vector<std::string_view> names;
  for (const auto& member : top.table("actors")) names.emplace_back(member.key());
  const Section entries = top.section("actors", names);
  for (const std::string_view name : names) {
    if (!is_name(name)) entries.refuse(name, "named by 1 to 64 letters, digits, _ or -");
    const Section entry = entries.section(
        name, {"command", "tool", "emit", "exit_codes", "stdin", "skip_bad_lines", "plugin", "enabled", "on",
               "where", "repeatable", "transient", "concurrency", "rate", "timeout", "options"});
    if (auto declared =
            declared_actor(entry, {.name = std::string(name), .folder = folder, .limits = limits})) {
      // It takes the place of a built-in actor of the same name.
      std::erase_if(actors, [&](const ActorDefinition& actor) { return actor.name == name; });
      actors.push_back(std::move(*declared));
    }
    const auto actor = std::ranges::find(actors, name, &ActorDefinition::name);
    if (actor == actors.end())
      throw_unknown_actor(actors, name, ", and the config gives it no command, tool or plugin");
    apply_entry(*actor, entry);
    if (const auto sites = string_at(actor->options, "sites"); name == "account-verifier" && !sites.empty())
      actor->options["sites"] = (folder / sites).string();
  }
  for (const auto& name : top.texts("enable")) {
    const auto actor = std::ranges::find(actors, name, &ActorDefinition::name);
    if (actor == actors.end()) throw_unknown_actor(actors, name);
    actor->enabled = true;
  }
  return actors;
}

const ActorDefinition& require_actor(const std::vector<ActorDefinition>& actors, std::string_view name) {
  const auto actor = std::ranges::find(actors, name, &ActorDefinition::name);
  if (actor == actors.end()) throw_unknown_actor(actors, name);
  if (!actor->enabled) throw UsageError(fmt::format("the actor {0} is not enabled; add --enable {0}", name));
  return *actor;
}

}  // namespace starflow
