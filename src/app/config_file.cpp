#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

#include "app/sources.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/scope.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

json::value from_toml(const toml::node& node) {
  if (const auto* table = node.as_table()) {
    json::object object;
    for (const auto& [key, value] : *table) object[key.str()] = from_toml(value);
    return object;
  }
  if (const auto* array = node.as_array()) {
    json::array list;
    for (const auto& value : *array) list.push_back(from_toml(value));
    return list;
  }
  if (const auto* string = node.as_string()) return json::string(string->get());
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* number = node.as_floating_point()) return number->get();
  if (const auto* boolean = node.as_boolean()) return boolean->get();
  std::ostringstream date_or_time;
  date_or_time << toml::node_view(node);
  return json::string(date_or_time.str());
}

void add_listed_rules(const std::filesystem::path& path, bool allows, json::array& rules) {
  const std::size_t before = rules.size();
  std::string place = path.string();
  try {
    const std::string bytes = read_small_file(path);
    LineReader lines(read_from(bytes));
    while (const auto line = lines.next()) {
      place = fmt::format("{}:{}", path.string(), line->line);
      if (!line->error.empty()) throw Invalid(line->error);
      const std::string_view rule = trimmed(line->bytes, ",;\" \t");
      if (rule.empty()) continue;
      Scope().deny(rule);
      rules.emplace_back(rule);
    }
    if (allows && rules.size() == before)
      throw Invalid("it has no rules, and an empty allow list would admit everything");
  } catch (const Invalid& error) {
    throw UsageError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace

void expand_scope_lists(Document& settings, const std::filesystem::path& folder) {
  for (const std::string_view key : {"allow", "deny"}) {
    json::array rules;
    for (const auto& rule : array_at(object_at(settings, "scope"), key)) {
      if (rule.is_string() && rule.get_string().starts_with('@')) {
        add_listed_rules(folder / std::string_view(rule.get_string()).substr(1), key == "allow", rules);
      } else {
        rules.push_back(rule);
      }
    }
    if (!array_at(object_at(settings, "scope"), key).empty())
      settings.at("scope").as_object()[key] = std::move(rules);
  }
}

Document parse_toml(std::string_view text, const std::string& source) {
  try {
    return std::move(from_toml(toml::parse(text)).get_object());
  } catch (const toml::parse_error& error) {
    throw UsageError(
        fmt::format("{}:{}: not UTF-8 TOML: {}", source, error.source().begin.line, error.description()));
  }
}

Document read_config_file(const std::filesystem::path& path) {
  Document config = parse_toml(read_small_file(path), path.string());
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  for (const std::string_view key : {"data", "schema", "ca_file"}) {
    if (const auto given = string_at(config, key); !given.empty()) config[key] = (folder / given).string();
  }
  expand_scope_lists(config, folder);
  if (config.contains("folder"))
    throw UsageError("the config key \"folder\" is unknown; actors run in the config file's folder");
  config["folder"] = folder.string();
  return config;
}

}  // namespace starflow
