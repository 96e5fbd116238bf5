#include "model/sighting.hpp"

#include <fmt/compile.h>

#include <charconv>
#include <map>

#include "model/envelope.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kKeyDigits = 16;
constexpr std::size_t kMostSourcesOfOneSighting = 16;
constexpr std::size_t kMostSightedSources = 100;
constexpr std::string_view kLaterPrefix = "later-";
constexpr std::string_view kNoSource = "(none)";
constexpr std::string_view kOtherSources = "(others)";

std::string key_digits(std::int64_t key) {
  return fmt::format(FMT_COMPILE("{:016x}"), static_cast<std::uint64_t>(key));
}

std::int64_t key_in(std::string_view digits) {
  std::uint64_t key = 0;
  std::from_chars(digits.begin(), digits.end(), key, 16);
  return static_cast<std::int64_t>(key);
}

// Who stored a document that has no record of it.
json::array told_sources(const Document& document) {
  const json::array& path = array_at(lineage_in(document), "actor_path");
  const bool by_actor = path.size() > 1 && path.back().is_string() && path.back() != "import";
  return by_actor ? json::array(1, path.back()) : sources_of_sighting(document);
}

}  // namespace

std::int64_t sighting_key(std::string_view document_id) {
  return static_cast<std::int64_t>(sha256_number(document_id));
}

json::array sources_of_sighting(const Document& document) {
  json::array names;
  for (const auto& source : array_at(document, "sources")) {
    if (names.size() == kMostSourcesOfOneSighting) break;
    json::value name(printable(source_name(source), 200));
    if (!name.get_string().empty() && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  if (names.empty()) names.emplace_back(kNoSource);
  return names;
}

bool first_sightings::filter(Document& record,
                             const std::function<bool(std::int64_t, const json::array&)>& visit) {
  json::array left;
  for (const auto& group : array_at(record, "groups")) {
    const json::array& sources = array_at(group.as_object(), "by");
    std::string kept;
    for (auto keys = string_at(group.as_object(), "keys"); keys.size() >= kKeyDigits;
         keys.remove_prefix(kKeyDigits)) {
      if (visit(key_in(keys.substr(0, kKeyDigits)), sources)) kept += keys.substr(0, kKeyDigits);
    }
    if (!kept.empty()) left.emplace_back(Document{{"by", sources}, {"keys", kept}});
  }
  return !(record["groups"] = std::move(left)).get_array().empty();
}

std::size_t first_sightings::add(Document& record, std::string_view document_id, const json::array& sources) {
  json::array& groups = record.emplace("groups", json::array()).first->value().as_array();
  auto* group = std::ranges::find_if(
      groups, [&](const json::value& each) { return array_at(each.get_object(), "by") == sources; });
  const bool is_new = group == groups.end();
  if (is_new) group = &groups.emplace_back(Document{{"by", sources}, {"keys", ""}});
  group->get_object().at("keys").get_string().append(key_digits(sighting_key(document_id)));
  return is_new ? footprint(group->get_object()) : kKeyDigits;
}

std::string later_sightings::id_for(std::int64_t key) { return std::string(kLaterPrefix) + key_digits(key); }
std::int64_t later_sightings::key_of(std::string_view record_id) {
  return key_in(record_id.substr(std::min(kLaterPrefix.size(), record_id.size())));
}

void later_sightings::add(Document& record, const json::array& sources, bool by_actor, Millis now,
                          Millis repeats_since) {
  record.emplace("first", now);
  record["last"] = std::max(now, integer_at(record, "last"));
  const bool may_be_first = repeats_since >= 0 && record.contains("stored");
  Document& all = record.emplace("by", Document()).first->value().as_object();
  for (const auto& source : sources) {
    const bool has_place = all.size() < kMostSightedSources || all.contains(source.get_string());
    const auto [place, is_new] =
        all.emplace(has_place ? std::string_view(source.get_string()) : kOtherSources, Document());
    Document& seen = place->value().as_object();
    // In doubt, a repeat is taken as counted.
    const bool is_counted =
        is_new ? may_be_first : repeats_since >= 0 && integer_at(seen, "last") >= repeats_since;
    const std::int64_t count = integer_at(seen, "count") + (is_counted ? 0 : 1);
    const Millis last = std::max(now, integer_at(seen, "last"));
    seen["count"] = count;
    seen["last"] = last;
    if (by_actor) seen["actor"] = true;
  }
}

Millis Sightings::first() const {
  for (const Millis time : {first_at, integer_at(later, "stored")}) {
    if (time > 0) return time;
  }
  const Millis again = integer_at(later, "first");
  return own_first > 0 && (again == 0 || own_first < again) ? own_first : again;
}

Millis Sightings::last() const {
  return std::max(first(), later.empty() && first_at == 0 ? own_last : integer_at(later, "last"));
}

json::array Sightings::by_source(const Document& document) const {
  std::map<std::string, std::pair<std::int64_t, Millis>> all;
  for (const auto& source : first_at > 0               ? first_by
                            : later.contains("stored") ? json::array()
                                                       : told_sources(document)) {
    // A source that a later sighting has added to the document is not also among its first.
    if (first_at > 0 || !object_at(later, "by").contains(source.get_string()))
      all[std::string(source.get_string())] = {1, first()};
  }
  for (const auto& seen : object_at(later, "by")) {
    auto& [count, last] = all[seen.key()];
    count = std::max<std::int64_t>(count + integer_at(seen.value().as_object(), "count"), 1);
    last = std::max(last, integer_at(seen.value().as_object(), "last"));
  }
  json::array listed;
  for (const auto& [source, seen] : all) {
    listed.emplace_back(
        Document{{"source", source},
                 {"count", seen.first},
                 {"last_seen", seen.second > 0 ? json::value(format_time(seen.second)) : json::value()}});
  }
  return listed;
}

std::string shelf_prefix(std::int64_t key) { return std::to_string(static_cast<std::uint64_t>(key)) + '-'; }

}  // namespace starflow
