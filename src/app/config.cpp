#include "app/config.hpp"

#include <fmt/core.h>

#include "app/actor_config.hpp"
#include "app/server_mark.hpp"
#include "app/sources.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/map_to.hpp"
#include "model/text.hpp"
#include "schema/schema.hpp"

namespace starflow {
namespace {

constexpr std::string_view kDefaultData = "starflow-data";
constexpr std::string_view kOnAmqp = "on_amqp";

// A later source replaces a value, but adds to the two lists where replacing would surprise.
void overlay(Document& base, const Document& over) {
  for (const auto& member : over) {
    json::value& value = base[member.key()];
    const bool adds = member.key() == "deny" || member.key() == "enable";
    if (value.is_object() && member.value().is_object()) {
      overlay(value.get_object(), member.value().get_object());
    } else if (adds && value.is_array() && member.value().is_array()) {
      for (const auto& item : member.value().get_array()) value.get_array().push_back(item);
    } else {
      value = member.value();
    }
  }
}

Document merge_sources(const Document& flags, ServerSettings server) {
  Document given = read_environment();
  overlay(given, flags);
  expand_scope_lists(given, {});
  for (const std::string_view key : {"schema", "ca_file"}) {
    if (const auto path = string_at(given, key); !path.empty())
      given[key] = std::filesystem::absolute(path).string();
  }
  Document merged;
  if (given.contains("config")) {
    merged = read_config_file(string_at(given, "config"));
    given.erase("config");
  } else if (server == ServerSettings::adopt && !given.contains("couchdb")) {
    merged = server_settings(given.contains("data") ? string_at(given, "data") : kDefaultData)
                 .value_or(Document());
    merged.erase(kOnAmqp);
  }
  overlay(merged, given);
  return merged;
}

void read_limits(const Section& top, Settings& settings) {
  const Section limits = top.section("limits", {"max_depth", "max_hops", "max_documents", "max_fanout",
                                                "max_document_bytes", "max_request_bytes", "max_nesting"});
  for (const auto& [name, member] : kBudgetFields) {
    auto& budget = settings.bounds.budgets.*member;
    budget = limits.whole(name, budget, 0, std::int64_t{1} << 53);
  }
  const auto read_size = [&](std::string_view key, std::size_t& size, std::int64_t least, std::int64_t most) {
    size = static_cast<std::size_t>(limits.whole(key, static_cast<std::int64_t>(size), least, most));
  };
  read_size("max_document_bytes", settings.limits.max_document_bytes, 64, 256 << 20);
  read_size("max_request_bytes", settings.limits.max_request_bytes, 64, 256 << 20);
  // Lineage alone is five levels deep.
  read_size("max_nesting", settings.limits.max_nesting, 5, 512);
}

Schema read_schema(const std::string& path) {
  const std::string text = read_small_file(path);
  try {
    return Schema(parse_json(without_bom(text)));
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("the schema {} cannot be used: {}", path, error.what()));
  }
}

Settings read_settings(const Section& top) {
  Settings settings;
  if (const std::string path = top.text("schema"); !path.empty()) {
    settings.schema = [schema = read_schema(path)](const Document& document) {
      return schema.violation(document);
    };
  }
  read_limits(top, settings);
  const Section scope = top.section("scope", {"allow", "deny", "passive"});
  settings.bounds.scope.passive = scope.flag("passive", false);
  as_usage([&] {
    for (const auto& rule : scope.texts("allow")) settings.bounds.scope.allow(rule);
    for (const auto& rule : scope.texts("deny")) settings.bounds.scope.deny(rule);
    Scope::from_json(settings.bounds.scope.to_json());
  });
  const Section retry = top.section("retry", {"attempts", "first_delay"});
  settings.retry = {retry.whole("attempts", settings.retry.attempts, 1, 1000),
                    retry.span("first_delay", settings.retry.first_delay, 1)};
  settings.stall_after = top.span("stall_after", settings.stall_after, 100);
  const Section keep = top.section("keep", {"traces", "events", "history"});
  settings.keep_history = keep.span("history", settings.keep_history, 0);
  settings.keep_traces = keep.span("traces", settings.keep_traces, 0);
  settings.keep_events = keep.span("events", settings.keep_events, 0);
  for (auto& predicate : top.texts("predicates")) {
    if (!is_name(predicate))
      top.refuse("predicates", "a list of names, each of 1 to 64 letters, digits, _ or -");
    settings.predicates.insert(std::move(predicate));
  }
  return settings;
}

// As a browser sends them.
std::vector<std::string> origins_in(const Section& top) {
  return map_to(top.texts("allowed_origins"), [&](const std::string& given) {
    std::string origin = ascii_lower(given.ends_with('/') ? given.substr(0, given.size() - 1) : given);
    const auto scheme_end = origin.find("://");
    if (scheme_end == std::string::npos || origin.find_first_of("/*?# ", scheme_end + 3) != std::string::npos)
      top.refuse("allowed_origins",
                 "a list of exact origins, such as \"https://app.example.org\", with no path or *");
    return origin;
  });
}

}  // namespace

Config load_config(const Document& flags, ServerSettings server) {
  Document merged = merge_sources(flags, server);
  Document shown = merged;
  shown.erase("folder");
  const std::vector<std::string_view> keys = {
      "data",    "schema",        "listen",     "amqp",        "couchdb",        "database",
      "ca_file", "quorum_queues", "predicates", "enable",      "limits",         "scope",
      "retry",   "keep",          "actors",     "stall_after", "allowed_origins"};
  const Section top(shown, "", keys);

  Config config{.settings = read_settings(top),
                .data = top.text("data", kDefaultData),
                .listen = top.text("listen", "127.0.0.1:5000"),
                .api_key = environment_variable("STARFLOW_API_KEY"),
                .allowed_origins = origins_in(top),
                .amqp = with_credentials(top.text("amqp"), "RABBITMQ"),
                .couchdb = with_credentials(top.text("couchdb"), "COUCHDB"),
                .database = top.text("database", "starintel"),
                .ca_file = top.text("ca_file"),
                .quorum_queues = top.flag("quorum_queues", false)};
  config.actors = configure_actors(top, string_at(merged, "folder"), config.settings);
  for (const LocalActor& actor : config.actors) {
    if (actor.enabled && actor.keeps_others_off && flag_at(actor.options, "keep_off"))
      config.settings.is_kept_off = actor.keeps_others_off(actor.options);
  }
  for (const std::string_view key : {"amqp", "couchdb", "data", "listen"}) merged.erase(key);
  if (!config.amqp.empty()) merged[kOnAmqp] = true;
  if (config.amqp.empty() && config.couchdb.empty()) {
    config.served_on_amqp = flag_at(server_settings(config.data).value_or(Document()), kOnAmqp);
  }
  config.merged = std::move(merged);
  return config;
}

void check_addressee(const Config& config, std::string_view actor) {
  if (config.amqp.empty() || !is_name(actor)) require_actor(config.actors, actor);
}

}  // namespace starflow
