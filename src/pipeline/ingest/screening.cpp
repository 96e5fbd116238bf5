#include "pipeline/ingest/screening.hpp"

#include <fmt/core.h>

#include "model/field_change.hpp"
#include "model/fields.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/support/withdrawn_steps.hpp"

namespace starflow {
namespace {

// Steps take an input with no revision for a transient.
constexpr std::string_view kShelvedRev = "shelved";

// Its own id, that of its value, and its ends.
std::vector<std::string> ids_that_bar(const Document& document) {
  std::vector<std::string> ids = ends_needed_by(document);
  ids.emplace(ids.begin(), id_of(document));
  if (const auto value = indicator_of(document)) ids.push_back(value->id_in(dataset_of(document)));
  return ids;
}

// It overwrites none, since no history would tell of that.
bool add_missing_fields(Document& shelved, const Document& finding) {
  Document merged = shelved;
  merge_finding(merged, finding);
  bool added = false;
  for (const FieldChange& change : changes_between(shelved, merged))
    added = (!change.before && set_field(shelved, change.path, change.after)) || added;
  return added;
}

bool is_for_the_graph(const Item& item, const Outcome& outcome) {
  return item.mode != Mode::event && outcome.fate != Fate::delivered && !outcome.rejected();
}

}  // namespace

Screening::Shelf Screening::read_shelf(bool with_anchors) const {
  std::set<std::string> ids;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (!is_for_the_graph(items_[i], outcomes_[i])) continue;
    for (const std::string& id : ids_that_bar(items_[i].document)) ids.insert(shelf_id(id));
    if (with_anchors && !parents_[i].anchor.empty()) ids.insert(shelf_id(parents_[i].anchor));
  }
  Shelf shelf;
  for (auto& record : get_records(env_.store, Table::shelf, {ids.begin(), ids.end()})) {
    if (!record) continue;
    Shelved shelved = Shelved::from_record(std::move(*record));
    shelf.emplace(shelved.document_id, std::move(shelved));
  }
  return shelf;
}

Settling& Screening::settling() {
  if (!settling_) settling_ = std::make_unique<Settling>(env_, Settling::Options{.is_thorough = false});
  return *settling_;
}

void Screening::before_writing() {
  is_needed_ = had_retractions_at_last_look(env_);
  for (int round = 0; is_needed_ && !try_refusing(); ++round) {
    if (round == kMostRounds) throw_contended("a retracted document");
  }
}

// What is refused is kept on the shelf, so that a restore leaves the graph as if there had been no bar.
bool Screening::try_refusing() {
  Shelf shelf = read_shelf(false);
  if (shelf.empty()) return true;
  InForce in_force(env_);
  std::map<std::size_t, Outcome> refused;
  std::set<std::string> kept;
  std::set<std::string> wanted_back;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    if (item.mode == Mode::event || outcomes_[i].fate != Fate::undecided) continue;
    const auto ids = ids_that_bar(item.document);
    const auto barring = std::ranges::find_if(ids, [&](const std::string& id) {
      return shelf.contains(id) && in_force.has_any(shelf.at(id).bars);
    });
    // An actor's update is made all the same, as its step will not run again, and the document then goes
    // back.
    const bool is_owed = item.mode == Mode::patch && item.is_derived();
    if (barring == ids.end() || is_owed) {
      if (shelf.contains(ids.front()) && !shelf.at(ids.front()).document.empty())
        wanted_back.insert(ids.front());
      continue;
    }
    const Marking bars = shelf.at(*barring).bars;
    Shelved& own = shelf.try_emplace(ids.front(), Shelved{.document_id = ids.front()}).first->second;
    // It may be barred, and not yet moved.
    const auto stored = own.document.empty() && !own.rev.empty()
                            ? get_one(env_.store, Table::documents, ids.front())
                            : std::nullopt;
    if (stored) own.document = stored->body, own.stored_rev = stored->rev;
    // An earlier try may have stored it, and died before announcing it.
    if (item.tried_at && !own.document.empty()) own.is_unannounced = true, kept.insert(ids.front());
    const bool is_new = own.document.empty() && item.mode != Mode::patch;
    if (is_new) {
      own.document = item.document;
      own.went_at = env_.clock.now();
      own.is_unannounced = true;
      if (barring != ids.begin() && !is_relation(item.document)) own.bars = bars, own.value_id = *barring;
      kept.insert(ids.front());
    }
    if (!is_new && item.mode == Mode::keyed && item.is_derived() &&
        add_missing_fields(own.document, item.document))
      kept.insert(ids.front());
    refused[i] = {
        .fate = Fate::retracted,
        .retraction = *std::ranges::find_if(bars, [&](const std::string& id) { return in_force.has(id); }),
        .rev = std::string(kShelvedRev),
        .merged = own.document.empty() ? nullptr : std::make_shared<Document>(own.document),
        .is_new = is_new};
  }
  const auto results = put_records(env_.store, Table::shelf,
                                   map_to(kept, [&](const auto& id) { return shelf.at(id).to_record(); }));
  if (!std::ranges::all_of(results, &Written::stored)) return false;
  auto marks = load_marks(env_, map_to(refused, [&](const auto& each) {
                            return std::string(id_of(items_[each.first].document));
                          }));
  for (auto mark = marks.begin(); auto& [place, outcome] : refused)
    (outcomes_[place] = std::move(outcome)).life = mark++->life;
  if (wanted_back.empty()) return true;
  for (std::string& id : settling().bring_back({wanted_back.begin(), wanted_back.end()}))
    put_back_.insert(std::move(id));
  return true;
}

// A derivation that is made again counts again.
void Screening::renew_origins() const {
  std::map<std::string, std::vector<Origin>> made;
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    if (!item.is_derived() || item.mode == Mode::patch || outcomes_[i].fate == Fate::stored ||
        !is_for_the_graph(item, outcomes_[i]))
      continue;
    const Origin origin = Origin::of(*item.lineage, parents_[i].anchor);
    for (const bool first : {true, false})
      made[origin.to_record(id_of(item.document), outcomes_[i].life, first).id].push_back(origin);
  }
  std::vector<std::string> void_ids;
  for (const auto& record :
       get_records(env_.store, Table::origins, map_to(made, [](const auto& each) { return each.first; }))) {
    if (!record || !record->body.contains("void_by")) continue;
    const Origin stored = Origin::from_record(*record);
    if (std::ranges::any_of(made.at(record->id),
                            [&](const Origin& origin) { return origin.is_same_step(stored); }))
      void_ids.push_back(record->id);
  }
  modify(env_.store, Table::origins, std::move(void_ids),
         [](Document& body) { return body.erase("void_by") > 0; });
}

void Screening::after_writing() {
  if (!is_needed_ && !(needs_write_ahead(env_.store) && has_had_retractions(env_))) return;
  renew_origins();
  const Shelf shelf = read_shelf(true);
  // A step's other outputs too, since only its relations show that its target names a retracted document.
  std::set<std::string> anchors;
  std::set<std::string> seeds;
  std::set<std::string> refused;
  const auto is_shelved = [&](const std::string& id) { return shelf.contains(id); };
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (outcomes_[i].fate == Fate::retracted) refused.emplace(id_of(items_[i].document));
    if (shelf.empty() || !is_for_the_graph(items_[i], outcomes_[i])) continue;
    if (!is_shelved(parents_[i].anchor) && std::ranges::none_of(ids_that_bar(items_[i].document), is_shelved))
      continue;
    seeds.emplace(id_of(items_[i].document));
    if (items_[i].sender == Sender::step) anchors.insert(parents_[i].anchor);
  }
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (is_for_the_graph(items_[i], outcomes_[i]) && anchors.contains(parents_[i].anchor))
      seeds.emplace(id_of(items_[i].document));
  }
  for (const std::string& id : seeds) settling().add(id);
  if (settling_) settling_->run();
  resume_steps(env_, refused);
  const auto gone = retracted_among(env_, seeds);
  for (std::size_t i = 0; i < items_.size(); ++i) {
    const std::string id(id_of(items_[i].document));
    if (!outcomes_[i].is_in_graph()) continue;
    if (put_back_.erase(id) > 0) outcomes_[i].fate = Fate::stored;
    if (gone.contains(id)) outcomes_[i].fate = Fate::retracted;
  }
}

std::string why_kept_out(const Outcome& outcome) {
  if (outcome.retraction.empty()) return "rests only on what has been retracted";
  return fmt::format("is retracted; `starflow restore {}` brings it back", outcome.retraction);
}

}  // namespace starflow
