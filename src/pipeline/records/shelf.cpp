#include "pipeline/records/shelf.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/sighting.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "ports/keys.hpp"

namespace starflow {
namespace {

constexpr auto kShelfFields = [](auto& field, auto& shelved) {
  field("id", shelved.document_id);
  field("document", shelved.document);
  field("stored_rev", shelved.stored_rev);
  field("bars", shelved.bars);
  field("value_id", shelved.value_id);
  field("went_with", shelved.went_with);
  field("at", shelved.went_at);
  field("unannounced", shelved.is_unannounced);
};

}  // namespace

std::string shelf_id(std::string_view document_id) {
  return document_id.empty() ? "" : shelf_prefix(sighting_key(document_id)) + hash_parts({document_id}, 24);
}

std::string link_to_value(const Indicator& value) { return "=" + hash_parts({value.key}, 24); }

Record Shelved::to_record() const {
  FieldWriter out{write_fields(*this, kShelfFields)};
  const Keys keys = keys_of(Table::documents, document);
  const auto value = indicator_of(document);
  out("anchor", keys.parents[0]);
  out("subject", value_id.empty() ? keys.parents[1] : value_id);
  out("trace", keys.trace);
  out("link", value ? link_to_value(*value) : std::string(keys.links.empty() ? "" : keys.links.front()));
  return {shelf_id(document_id), rev, std::move(out.body)};
}

Shelved Shelved::from_record(Record record) {
  return read_fields(record.body, Shelved{.rev = std::move(record.rev)}, kShelfFields);
}

std::vector<Shelved> load_shelved(const Env& env, const std::vector<std::string>& document_ids) {
  auto records = get_records(env.store, Table::shelf, map_to(document_ids, shelf_id));
  return map_to(records, [id = document_ids.begin()](std::optional<Record>& record) mutable {
    const std::string& own = *id++;
    return record ? Shelved::from_record(std::move(*record)) : Shelved{.document_id = own};
  });
}

std::vector<Whereabouts> locate(const Env& env, const std::vector<std::string>& document_ids) {
  auto stored = get_records(env.store, Table::documents, document_ids);
  auto shelved = load_shelved(env, document_ids);
  std::vector<Whereabouts> places(document_ids.size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = {std::move(stored[i]), std::move(shelved[i])};
  // One may have come back between the two readings.
  stored = get_records(env.store, Table::documents, map_to(places, [](const Whereabouts& place) {
                         return place.document() ? "" : place.id();
                       }));
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (stored[i]) places[i].stored = std::move(stored[i]);
  }
  return places;
}

void for_each_located(const Env& env, std::span<const std::string> document_ids,
                      const std::function<void(std::vector<Whereabouts>&)>& visit) {
  while (!document_ids.empty()) {
    auto part = document_ids.first(std::min(document_ids.size(), kPageRecords));
    if (part.size() > 4) part = part.first(env.store.count_fitting(Table::documents, part));
    if (part.size() > 4) part = part.first(env.store.count_fitting(Table::shelf, map_to(part, shelf_id)));
    document_ids = document_ids.subspan(part.size());
    auto places = locate(env, {part.begin(), part.end()});
    visit(places);
  }
}

std::vector<std::string> retracted_subjects(const Env& env, const std::vector<const Document*>& targets) {
  std::vector<std::string> found(targets.size());
  if (std::ranges::count(targets, nullptr) == std::ssize(targets) || !has_had_retractions(env)) return found;
  InForce in_force(env);
  for (const bool by_value : {true, false}) {
    const auto places = locate(
        env, map_to(targets, [&](const Document* target) {
          const std::string subject(target == nullptr ? "" : text(*target, "target"));
          const auto value = by_value && target != nullptr ? parse_indicator(subject) : std::nullopt;
          return value ? value->id_in(dataset_of(*target)) : !by_value && could_be_id(subject) ? subject : "";
        }));
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i].is_retracted() && (!by_value || in_force.has_any(places[i].shelved.bars)))
        found[i] = places[i].id();
    }
  }
  return found;
}

std::set<std::string> retracted_among(const Env& env, const std::set<std::string>& document_ids) {
  std::vector<std::string> ids = map_to(document_ids, shelf_id);
  std::erase(ids, "");
  std::set<std::string> retracted;
  for_each_stored(env.store, Table::shelf, ids, [&](const std::vector<Record>& records) {
    for (const Record& record : records) {
      if (record.body.contains("document")) retracted.emplace(string_at(record.body, "id"));
    }
  });
  for_each_stored(env.store, Table::documents, std::vector(retracted.begin(), retracted.end()),
                  [&](const std::vector<Record>& records) {
                    for (const Record& record : records) retracted.erase(record.id);
                  });
  return retracted;
}

}  // namespace starflow
