#include "items/discretion.hpp"

#include "model/guards.hpp"
#include "model/hash.hpp"
#include "model/indicator_search.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// Most stores have no marked value, and this one record shows that.
constexpr const char* kAnyMarking = "tlp";

std::string marking_id(const Indicator& value) { return "tlp-" + hash_parts({value.dtype(), value.key}, 32); }

Contacts contacts_of(const LocalActor* actor) {
  return actor == nullptr ? Contacts::unknown : actor->contacts;
}

std::vector<std::string> marking_ids_for(const Document& document) {
  std::vector<Indicator> values = indicators_of(document);
  if (is_target(document)) {
    const std::string_view subject = text(document, "target");
    find_indicators(subject,
                    {[&](const Indicator& value, std::size_t /*line*/) { values.push_back(value); }});
    if (auto whole = parse_indicator(subject)) values.push_back(std::move(*whole));
  }
  std::vector<std::string> ids = map_to(values, marking_id);
  for (const Place& place : subjects_of(document).places) {
    if (place.range) ids.push_back(marking_id(Indicator::of(*place.range)));
    for (std::string_view name = place.text; !place.range && name.find('.') != std::string_view::npos;
         name.remove_prefix(name.find('.') + 1))
      ids.push_back(marking_id({IndicatorType::domain, std::string(name)}));
  }
  return ids;
}

}  // namespace

bool would_leak(const LocalActor* actor, std::string_view tlp) {
  const Contacts contacts = contacts_of(actor);
  return (contacts == Contacts::third_party || contacts == Contacts::unknown) &&
         is_above_tlp(tlp, actor == nullptr ? kShareableTlp : actor->max_tlp);
}

std::string_view contact_stop(const LocalActor* actor, const Scope& scope) {
  const Contacts contacts = contacts_of(actor);
  if (scope.passive && (contacts == Contacts::subject || contacts == Contacts::unknown))
    return stop::kPassive;
  return would_leak(actor, scope.tlp) ? stop::kTlp : "";
}

bool is_kept_off(const Settings& settings, const LocalActor* actor, const Lineage& lineage,
                 bool is_own_target, const Document& subject) {
  return settings.is_kept_off && !(actor != nullptr && actor->keeps_others_off) &&
         !(is_own_target && lineage.is_root()) && settings.is_kept_off(subject);
}

void mark_values(Store& store, const std::vector<std::pair<Indicator, std::string>>& marked) {
  if (marked.empty()) return;
  put_records(store, Table::marks, {{.id = kAnyMarking, .body = {{"any", true}}}});
  const auto records = map_to(marked, [](const auto& value) {
    return Record{.id = marking_id(value.first), .body = {{"tlp", value.second}}};
  });
  const auto written = put_records(store, Table::marks, records);
  std::map<std::string_view, std::vector<std::string>> known;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (!written[i].stored()) known[marked[i].second].push_back(records[i].id);
  }
  for (const auto& level : known) {
    modify(store, Table::marks, level.second, [&](Document& mark) {
      return is_above_tlp(level.first, string_at(mark, "tlp")) && (tighten_tlp(mark, level.first), true);
    });
  }
}

std::vector<std::string> markings_of(Store& store, const std::vector<const Document*>& documents) {
  std::vector<std::string> levels(documents.size());
  if (std::ranges::count(documents, nullptr) == std::ssize(documents) ||
      !get_one(store, Table::marks, kAnyMarking))
    return levels;
  std::vector<std::string> ids;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    if (documents[i] != nullptr) std::ranges::move(marking_ids_for(*documents[i]), std::back_inserter(ids));
    owners.resize(ids.size(), i);
  }
  const auto marks = get_records(store, Table::marks, ids);
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (const auto& mark = marks[i])
      levels[owners[i]] = std::string(stricter_tlp(levels[owners[i]], string_at(mark->body, "tlp")));
  }
  return levels;
}

}  // namespace starflow
