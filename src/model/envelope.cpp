#include "model/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

std::string_view required_string(const Document& document, std::string_view key) {
  const auto* value = document.if_contains(key);
  if (value == nullptr) throw Invalid(fmt::format("{} is required", key));
  if (!value->is_string()) throw Invalid(fmt::format("{} must be a string, not {}", key, kind_name(*value)));
  return value->get_string();
}

void check_underscores(Document& document) {
  if (document.contains("_rev")) document.stable_erase("_rev");
  for (const auto& member : document) {
    if (member.key().starts_with('_') && member.key() != "_id") {
      throw Invalid(fmt::format("the field \"{}\" is refused: only _id and _rev may start with an underscore",
                                printable(member.key())));
    }
  }
  if (document.contains("_id")) check_id("_id", required_string(document, "_id"));
}

void check_sources(const json::value& sources) {
  const auto is_source = [](const json::value& source) { return source.is_string() || source.is_object(); };
  if (!sources.is_array() || !std::ranges::all_of(sources.get_array(), is_source)) {
    throw Invalid("sources must be an array of strings or objects");
  }
}

std::size_t value_footprint(const json::value& value) {
  if (const auto* object = value.if_object()) return footprint(*object);
  if (const auto* string = value.if_string()) return string->size() + 3;
  std::size_t bytes = 8;
  if (const auto* array = value.if_array()) {
    for (const auto& item : *array) bytes += value_footprint(item);
  }
  return bytes;
}

void check_value(const json::value& value, std::size_t levels_left);

void check_members(const Document& object, std::size_t levels_left) {
  for (const auto& member : object) {
    if (!is_utf8(member.key())) throw Invalid("a field's name is not UTF-8");
    check_value(member.value(), levels_left - 1);
  }
}

void check_value(const json::value& value, std::size_t levels_left) {
  if (value.is_structured() && levels_left == 0) throw Invalid("nested deeper than the limit (max_nesting)");
  if (value.is_string() && !is_utf8(value.get_string())) throw Invalid("a string is not UTF-8");
  if (value.is_double() && !std::isfinite(value.get_double())) throw Invalid("a number is not finite");
  if (const auto* object = value.if_object()) check_members(*object, levels_left);
  if (const auto* array = value.if_array()) {
    for (const auto& item : *array) check_value(item, levels_left - 1);
  }
}

std::optional<Millis> first_date(const Document& document, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const auto* date = document.if_contains(key);
    if (date != nullptr && date->is_number()) return seconds_to_millis(date->to_number<double>());
    if (date != nullptr && date->is_string()) return parse_time(date->get_string());
  }
  return std::nullopt;
}

}  // namespace

bool is_name(std::string_view text) {
  const auto is_alphanumeric = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0;
  };
  return !text.empty() && text.size() <= 64 && is_alphanumeric(text.front()) &&
         std::ranges::all_of(
             text, [&](char letter) { return is_alphanumeric(letter) || letter == '_' || letter == '-'; });
}

void check_name(std::string_view what, std::string_view text) {
  if (is_name(text)) return;
  throw Invalid(
      fmt::format("{} \"{}\" must be 1 to 64 letters, digits, _ or -, and start with a letter or digit", what,
                  printable(text)));
}

void check_id(std::string_view what, std::string_view id) {
  if (id.empty()) throw Invalid(fmt::format("{} must not be empty", what));
  if (id.size() > kMaxIdBytes) throw Invalid(fmt::format("{} is longer than {} bytes", what, kMaxIdBytes));
  if (id.front() == '_') throw Invalid(fmt::format("{} must not start with an underscore", what));
  if (!is_utf8(id)) throw Invalid(fmt::format("{} is not UTF-8", what));
}

bool could_be_id(std::string_view text) {
  return !text.empty() && text.size() <= kMaxIdBytes && text.front() != '_' && is_utf8(text);
}

void check_envelope(Document& document) {
  check_name("dtype", required_string(document, "dtype"));
  if (is_camel_case(document)) {
    if (document.contains("rev")) document.stable_erase("rev");
    if (document.contains("id")) check_id("id", required_string(document, "id"));
    if (document.contains("id")) document.emplace("_id", std::string(string_at(document, "id")));
  }
  check_underscores(document);
  if (document.contains("dataset")) required_string(document, "dataset");
  if (const auto* sources = document.if_contains("sources")) check_sources(*sources);
  if (const auto* transient = document.if_contains("transient");
      transient != nullptr && !transient->is_bool() && !transient->is_null()) {
    throw Invalid(fmt::format("transient must be true or false, not {}", kind_name(*transient)));
  }
  check_lineage_in(document);
}

void check_limits(const Document& document, const SizeLimits& limits) {
  check_members(document, limits.max_nesting);
  // No escape or number makes a text more than six times its footprint.
  if (footprint(document) * 6 > limits.max_document_bytes &&
      to_json(document).size() > limits.max_document_bytes) {
    throw TooLarge(
        fmt::format("larger than the limit of {} bytes (max_document_bytes)", limits.max_document_bytes));
  }
}

std::size_t footprint(const Document& document) {
  std::size_t bytes = 3;
  for (const auto& member : document) bytes += member.key().size() + 3 + value_footprint(member.value());
  return bytes;
}

std::string_view id_of(const Document& document) { return string_at(document, "_id"); }
std::string_view dtype_of(const Document& document) { return string_at(document, "dtype"); }
bool is_transient(const Document& document) { return flag_at(document, "transient"); }
bool is_versioned(const Document& document) { return document.contains("schema_version"); }
bool is_camel_case(const Document& document) { return string_at(document, "schemaVersion") == "0.10.1"; }

std::string_view referred_id(const json::value& reference) {
  if (reference.is_string()) return reference.get_string();
  if (!reference.is_object()) return {};
  for (const std::string_view key : {"document_id", "id", "entity_id", "external_id"}) {
    if (const auto id = string_at(reference.get_object(), key); !id.empty()) return id;
  }
  return {};
}

Document for_starintel(Document document) {
  if (!is_camel_case(document)) return document;
  if (document.contains("_rev")) document["rev"] = std::string(string_at(document, "_rev"));
  document.emplace("id", std::string(id_of(document)));
  for (const std::string_view key : {"_id", "_rev"}) document.stable_erase(key);
  return document;
}

std::string_view dataset_of(const Document& document) {
  const std::string_view dataset = string_at(document, "dataset");
  return dataset.empty() ? "default" : dataset;
}

void fill_envelope(Document& document, Millis now) {
  if (is_camel_case(document)) {
    document.emplace("createdAt", now / 1000);
    document.emplace("updatedAt", now / 1000);
  } else if (is_versioned(document)) {
    const std::string date = format_time(now);
    document.emplace("version", 1);
    document.emplace("date_added", date);
    document.emplace("date_updated", date);
    document.emplace("evidence", json::array());
    document.emplace("data", json::object());
  } else {
    document.emplace("version", "0.8.0");
    document.emplace("dateAdded", now / 1000);
    document.emplace("dateUpdated", now / 1000);
  }
}

void touch(Document& document, Millis now) {
  if (auto* date = document.if_contains("date_updated")) *date = format_time(now);
  if (auto* date = document.if_contains("dateUpdated")) *date = now / 1000;
  if (is_camel_case(document)) document["updatedAt"] = now / 1000;
}

std::optional<Millis> updated_at(const Document& document) {
  return is_camel_case(document)
             ? first_date(document, {"updatedAt", "createdAt"})
             : first_date(document, {"date_updated", "dateUpdated", "date_added", "dateAdded"});
}

std::optional<Millis> added_at(const Document& document) {
  return is_camel_case(document) ? first_date(document, {"createdAt"})
                                 : first_date(document, {"date_added", "dateAdded"});
}

bool is_own_date(const Document& document, std::string_view key) {
  if (key == "createdAt" || key == "updatedAt") return is_camel_case(document);
  return key == "dateAdded" || key == "dateUpdated" || key == "date_added" || key == "date_updated";
}

std::string source_name(const json::value& source) {
  if (source.is_string()) return std::string(source.get_string());
  for (const std::string_view key : {"name", "url", "uri", "source_id", "title", "id"}) {
    if (source.is_object() && !string_at(source.get_object(), key).empty())
      return std::string(string_at(source.get_object(), key));
  }
  return to_json(source);
}

void complete_event(Document& event, Millis now) {
  check_underscores(event);
  check_name("actorName", required_string(event, "actorName"));
  if (required_string(event, "eventType").empty()) throw Invalid("eventType must not be empty");
  if (!event.contains("_id")) event["_id"] = new_ulid(now);
  json::value& timestamp = event["timestamp"];
  if (timestamp.is_null()) timestamp = now / 1000;
  if (!timestamp.is_number())
    throw Invalid(fmt::format("timestamp must be Unix seconds, not {}", kind_name(timestamp)));
  event["dtype"] = "actorevent";
  for (const std::string_view key : {"details", "sourceId", "traceId"}) event.emplace(key, "");
}

}  // namespace starflow
