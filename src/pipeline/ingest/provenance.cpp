#include <unordered_map>

#include "model/fields.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "pipeline/ingest/onward.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/records/visit.hpp"

namespace starflow {
namespace {

struct Parent {
  std::string anchor;
  bool is_relation = false;
};

std::string_view parent_id_of(const Item& item) {
  return item.lineage && could_be_id(item.lineage->parent_id) ? item.lineage->parent_id : std::string_view();
}

// A notice may be about a stored document, which is then its own anchor.
std::string_view own_id_of(const Item& item) {
  return item.mode == Mode::notice && !is_transient(item.document) ? id_of(item.document) : "";
}

// Those of the documents that are stored or retracted, or come in this batch to be stored.
std::unordered_map<std::string, Parent> stored_parents(const Env& env, std::span<const Item> items) {
  std::unordered_map<std::string, Parent> parents;
  for (const Item& item : items) {
    for (const std::string_view id : {parent_id_of(item), own_id_of(item)}) {
      if (item.sender != Sender::step && !id.empty()) parents.try_emplace(std::string(id));
    }
  }
  if (parents.empty()) return parents;
  for (const Item& item : items) {
    const auto found = parents.find(std::string(id_of(item.document)));
    if (found != parents.end() && item.mode == Mode::insert && !is_transient(item.document))
      found->second = {found->first, is_relation(item.document)};
  }
  auto ids =
      map_to(parents, [](const auto& parent) { return parent.second.anchor.empty() ? parent.first : ""; });
  // In parts, since only the type of each is wanted.
  for (auto next = ids.begin(); next != ids.end();) {
    const auto first = std::exchange(next, next + std::min<std::ptrdiff_t>(ids.end() - next, 100));
    for (const auto& record : get_records(env.store, Table::documents, {first, next})) {
      if (record) parents[record->id] = {record->id, is_relation(record->body)};
    }
  }
  std::erase_if(ids, [&](const std::string& id) { return id.empty() || !parents.at(id).anchor.empty(); });
  if (ids.empty() || !has_had_retractions(env)) return parents;
  for_each_located(env, ids, [&](const std::vector<Whereabouts>& places) {
    for (const Whereabouts& place : places) {
      if (const Document* document = place.document())
        parents[place.id()] = {place.id(), is_relation(*document)};
    }
  });
  return parents;
}

// Empty if the trace needs no record of having come to this document.
std::string_view visit_status(const Item& item, const Outcome& outcome, bool heard_outside) {
  const bool external = item.is_external_output();
  // An external actor's answer to a transient finds its anchor there.
  if (outcome.fate == Fate::delivered)
    return item.mode != Mode::notice && (external || (heard_outside && item.addressee.empty()))
               ? visited::kNew
               : "";
  if (outcome.is_new)
    return external || !belongs_to(outcome.document(item), item.lineage->trace_id) ? visited::kNew : "";
  return outcome.was_known && outcome.fate != Fate::updated ? visited::kUnchanged : "";
}

// Nothing if the item gives the document no reason to exist, or one that its lineage tells already.
std::optional<Record> origin_record(const Item& item, const Outcome& outcome, const std::string& anchor) {
  const bool is_patch = item.mode == Mode::patch;
  const bool is_plain = !item.is_derived() || anchor == item.lineage->parent_id;
  if (is_patch ? !outcome.is_new : outcome.fate == Fate::stored && is_plain) return std::nullopt;
  Origin origin = item.lineage ? Origin::of(*item.lineage, anchor) : Origin();
  const Origin told = Origin::told_by(outcome.document(item));
  const std::string_view id = id_of(item.document);
  // A patch stores a document with no lineage, which would pass for a user's.
  const bool is_first =
      !origin.input.empty() && (origin.is_same_step(told) || (is_patch && told.input.empty()));
  // On the shelf it may yet be joined to one that was stored meanwhile, and lose its lineage.
  if (outcome.fate == Fate::retracted && is_first && is_plain)
    return origin.to_record(id, outcome.life, false);
  if (is_patch ? !is_first : origin.input == id || (is_first && is_plain)) return std::nullopt;
  if (!is_first && !is_relation(item.document) && already_holds(outcome.document(item), item.document))
    origin.fields = field_keys(item.document);
  return origin.to_record(id, outcome.life, is_first);
}

}  // namespace

std::vector<Parentage> find_parents(const Env& env, std::span<const Item> items) {
  auto stored = stored_parents(env, items);
  std::vector<Parentage> parents(items.size());
  std::vector<std::string> transients(stored.empty() ? 0 : items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    auto& [anchor, spends] = parents[i] = {item.anchor};
    if (item.sender == Sender::step || (!item.lineage && item.mode != Mode::notice)) continue;
    const Parent& parent = stored[std::string(parent_id_of(item))];
    if (anchor.empty()) anchor = stored[std::string(own_id_of(item))].anchor;
    if (anchor.empty()) anchor = parent.anchor;
    if (anchor.empty() && !parent_id_of(item).empty())
      transients[i] = visit_id(item.lineage->trace_id, parent_id_of(item));
    if (item.is_external_output())
      spends = !is_relation(item.document) ? "derived" : parent.is_relation ? "looped" : "";
  }
  const auto visits = get_records(env.store, Table::visits, transients);
  for (std::size_t i = 0; i < visits.size(); ++i) {
    if (const auto& visit = visits[i]) parents[i].anchor = string_at(visit->body, "anchor");
  }
  return parents;
}

void record_provenance(const Env& env, std::span<const Item> items, std::span<const Parentage> parents,
                       std::span<const Outcome> outcomes) {
  const bool heard_outside = env.bus.shared();
  std::vector<Visit> visits;
  std::vector<Record> origins;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    const bool stored = outcomes[i].fate != Fate::delivered;
    // Its lineage tells all.
    if (item.sender == Sender::step && item.mode != Mode::patch && outcomes[i].fate == Fate::stored &&
        parents[i].anchor == item.lineage->parent_id)
      continue;
    // What an actor finds counts once it is restored. What a user is refused does not.
    if (outcomes[i].rejected() || item.mode == Mode::event ||
        (outcomes[i].fate == Fate::retracted && !item.is_derived()))
      continue;
    if (const auto status = item.is_derived() ? visit_status(item, outcomes[i], heard_outside) : "";
        !status.empty())
      visits.push_back({*item.lineage, item.document, status, parents[i].spends,
                        stored ? std::string_view() : parents[i].anchor});
    if (auto origin = stored ? origin_record(item, outcomes[i], parents[i].anchor) : std::nullopt)
      origins.push_back(std::move(*origin));
  }
  record_visits(env, visits);
  put_records(env.store, Table::origins, origins);
}

}  // namespace starflow
