#include "items/sightings.hpp"

#include "model/hash.hpp"
#include "model/relation.hpp"
#include "model/sighting.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// Small, since a follower of the store reads a thousand at a time.
constexpr std::size_t kFirstSightingsBytes = 8000;

bool is_by_actor(const Item& item) {
  return item.sender != Sender::import && item.is_derived() && item.lineage->actor_path.size() > 1;
}

// An actor's output also lists the sources of its input, which have not seen it.
json::array seen_by(const Item& item) {
  return is_by_actor(item) ? json::array(1, json::value(item.lineage->actor_path.back()))
                           : sources_of_sighting(item.document);
}

}  // namespace

// A step sees a document once, however often it says so. What is stored just now is no repeat.
bool SightingBook::is_repeat(const Item& item, bool stored) {
  if (stored) return stored_outputs_.push_back(&item), false;
  const auto note = [&](const Item& output) {
    const Lineage& lineage = *output.lineage;
    return derived_
        .insert({id_of(output.document), lineage.parent_id, lineage.actor_path.back(), lineage.trace_id})
        .second;
  };
  for (const Item* earlier : std::exchange(stored_outputs_, {})) note(*earlier);
  return !note(item);
}

void SightingBook::add(const Item& item, bool stored, bool may_have_stored) {
  const std::string_view id = id_of(item.document);
  if (is_by_actor(item) && is_repeat(item, stored)) return;
  if (!stored) return laters_[later_sightings::id_for(sighting_key(id))].push_back({&item, may_have_stored});
  if (firsts_.empty() || first_bytes_ >= kFirstSightingsBytes) {
    firsts_.push_back({.id = std::string(first_sightings::kPrefix) + new_ulid(now_), .body = {{"at", now_}}});
    first_bytes_ = 0;
  }
  first_bytes_ += first_sightings::add(firsts_.back().body, id, seen_by(item));
}

void SightingBook::write(Store& store) {
  for (int round = 0; !firsts_.empty() || !laters_.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a document's sightings");
    const auto ids = map_to(laters_, [](const auto& later) { return later.first; });
    auto stored = get_records(store, Table::sightings, ids);
    std::vector<Record> records;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Record& record = records.emplace_back(std::move(stored[i]).value_or(Record{ids[i]}));
      for (const auto& [item, may_have_stored] : laters_.at(ids[i])) {
        if (may_have_stored) record.body.emplace("stored", now_);
        later_sightings::add(record.body, seen_by(*item), is_by_actor(*item), now_,
                             item->tried_at.value_or(may_have_stored ? 0 : -1));
      }
    }
    std::ranges::move(firsts_, std::back_inserter(records));
    firsts_.clear();
    const auto results = put_records(store, Table::sightings, records);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (results[i].status != Written::Status::conflict || results[i].in_doubt) laters_.erase(ids[i]);
    }
  }
}

void forget_sightings(Store& store, std::string_view document_id) {
  remove_one(store, Table::sightings, later_sightings::id_for(sighting_key(document_id)));
}

}  // namespace starflow
