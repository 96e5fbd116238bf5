#include "pipeline/ingest/writer.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_set>

#include "items/arrival.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/relation.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/visit.hpp"
#include "pipeline/support/edits.hpp"
#include "pipeline/support/moves.hpp"

namespace starflow {
namespace {

Revision revision_by(const Item& item, std::string_view kind, Millis now) {
  Revision revision{std::string(id_of(item.document)), std::string(kind), now};
  revision.key_name = item.key_name;
  if (item.is_derived()) {
    revision.origin = Origin::of(*item.lineage, item.anchor.empty() ? item.lineage->parent_id : item.anchor);
  } else {
    for (const auto& source : array_at(item.document, "sources"))
      revision.sources.emplace_back(source_name(source));
  }
  return revision;
}

// The items for one id, applied in memory to what is stored under it.
class Fold {
 public:
  Fold(const Env& env, std::optional<Record> stored, DocumentMark mark)
      : env_(env), mark_(std::move(mark)), was_updated_(stored && !mark_.first_hash.empty()) {
    if (!was_updated_) mark_.first_hash.clear();
    if (!stored) return;
    rev_ = std::move(stored->rev);
    current_ = std::make_shared<Document>(std::move(stored->body));
  }

  Outcome apply(const Item& item, std::optional<Millis> tried_at) {
    // A mark must tell of an insert that has landed, so what follows one waits for the next round.
    if (current_ && rev_.empty()) return {};
    try {
      if (current_) return meet(item, tried_at.has_value());
      if (mark_.list.empty() || !(item.is_about_input() || (tried_at && *tried_at <= mark_.deleted_at)))
        return insert(item);
      return {.fate = Fate::deleted,
              .message = fmt::format("\"{}\" has been deleted, and {} does not bring it back",
                                     printable(mark_.document_id),
                                     item.is_about_input() ? "an actor's update" : "a repeated delivery")};
    } catch (const Invalid& error) {
      return {.fate = Fate::refused, .message = error.what()};
    }
  }

  bool dirty() const { return dirty_; }
  const std::string& rev() const { return rev_; }
  const std::shared_ptr<Document>& current() const { return current_; }
  const DocumentMark& mark() const { return mark_; }
  bool needs_mark() const { return content_changed_ && !was_updated_; }
  std::vector<Record>& history() { return history_; }
  /// What the lineage told before a patch replaced it, if one did.
  const std::optional<Origin>& lost_origin() const { return lost_origin_; }

 private:
  const std::string& first_hash() {
    if (mark_.first_hash.empty()) mark_.first_hash = content_hash(*current_);
    return mark_.first_hash;
  }

  Outcome insert(const Item& item) {
    if (item.mode == Mode::patch) {
      if (is_target(item.document)) check_target(item.document);
      check_schema(item.document, env_.settings);
    }
    current_ = std::make_shared<Document>(item.document, json::storage_ptr());
    dirty_ = true;
    return {.fate = Fate::stored, .is_new = true};
  }

  Outcome meet(const Item& item, bool repeat) {
    const Document& incoming = item.document;
    Outcome outcome{.fate = Fate::duplicate,
                    .was_known = !item.lineage || !belongs_to(*current_, item.lineage->trace_id)};
    const auto is_first = [&] { return content_hash(incoming) == first_hash(); };
    outcome.is_new = repeat && is_first();
    if (item.mode == Mode::ensure) return outcome;
    // Sending a recurring target again changes its schedule.
    const bool reschedules =
        is_target(incoming) && is_target(*current_) && (is_recurring(incoming) || is_recurring(*current_));
    if (item.mode == Mode::insert && !reschedules) {
      if (already_holds(*current_, incoming) || is_first()) return outcome;
      return {.fate = Fate::conflict,
              .message =
                  fmt::format("a different document is stored as \"{}\": they differ in \"{}\"",
                              printable(id_of(incoming)), printable(first_difference(*current_, incoming)))};
    }

    Document next = *current_;
    Change change = item.mode == Mode::keyed ? merge_finding(next, incoming) : merge_patch(next, incoming);
    outcome.is_overtaken = change != Change::none && item.base_rev.value_or(rev_) != rev_;
    if (outcome.is_overtaken) change = Change::none;
    // An earlier try may have made the update, unless this is the first content and others have added to it.
    const auto is_outgrown = [&] { return is_first() && content_hash(*current_) != first_hash(); };
    outcome.is_changed = change == Change::content || (repeat && was_updated_ && !is_outgrown());
    if (change == Change::none) return outcome;
    if (change == Change::content) {
      if (item.sender != Sender::outside) touch(next, env_.clock.now());
      outcome.fate = Fate::updated;
      first_hash();
    }
    check_merged(next);
    if (!lost_origin_ && !Origin::told_by(next).is_same_step(Origin::told_by(*current_)))
      lost_origin_ = Origin::told_by(*current_);
    Revision revision = revision_by(item, revised::kUpdated, env_.clock.now());
    revision.changes = changes_between(*current_, next);
    if (!revision.changes.empty()) history_.push_back(revision.to_record(rev_, history_.size()));
    *current_ = std::move(next);
    dirty_ = true;
    content_changed_ = content_changed_ || change == Change::content;
    return outcome;
  }

  void check_merged(const Document& merged) const {
    try {
      check_limits(merged, env_.settings.limits);
      if (is_target(merged)) check_target(merged);
      // What was stored before the schema was set can still be mended a field at a time.
      const auto& schema = env_.settings.schema;
      if (schema && !(is_versioned(*current_) && schema(*current_))) check_schema(merged, env_.settings);
    } catch (const Invalid& error) {
      throw Invalid(fmt::format("the merged document is refused: {}", error.what()));
    }
  }

  const Env& env_;
  DocumentMark mark_;
  bool was_updated_;
  std::string rev_;
  std::shared_ptr<Document> current_;
  std::optional<Origin> lost_origin_;
  std::vector<Record> history_;
  bool dirty_ = false;
  bool content_changed_ = false;
};

class Writer {
 public:
  Writer(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes)
      : env_(env), items_(items), outcomes_(outcomes), tried_at_(map_to(items, &Item::tried_at)) {}

  void run() {
    insert_blindly();
    Groups groups;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (outcomes_[i].fate == Fate::undecided) groups[std::string(id_of(items_[i].document))].push_back(i);
    }
    for (int round = 0; !groups.empty(); ++round) {
      if (round == kMostRounds) throw_contended("a document");
      groups = read_and_merge(groups);
    }
    note_who_stored();
  }

 private:
  using Groups = std::map<std::string, std::vector<std::size_t>>;

  // Most documents are new, and then this one write is all that they cost.
  void insert_blindly() {
    std::unordered_set<std::string_view> to_read;
    std::vector<Write> writes;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (outcomes_[i].fate != Fate::undecided) continue;
      const std::string_view id = id_of(items_[i].document);
      if (items_[i].mode == Mode::patch || tried_at_[i] || items_[i].is_about_input()) to_read.insert(id);
      if (to_read.contains(id)) continue;
      writes.push_back({.id = id, .body = &items_[i].document, .prepared = items_[i].prepared});
      places.push_back(i);
    }
    if (writes.empty()) return;
    auto results = env_.store.put(Table::documents, writes);
    std::vector<std::size_t> reborn;
    for (std::size_t i = 0; i < results.size(); ++i) {
      Outcome& outcome = outcomes_[places[i]];
      if (results[i].in_doubt) tried_at_[places[i]] = began_;
      if (results[i].status == Written::Status::refused) outcome = refusal(results[i]);
      if (!results[i].stored()) continue;
      outcome.fate = Fate::stored;
      outcome.rev = std::move(results[i].rev);
      outcome.is_new = true;
      if (results[i].id_reused) reborn.push_back(places[i]);
    }
    auto marks = load_marks(
        env_, map_to(reborn, [&](std::size_t place) { return std::string(id_of(items_[place].document)); }));
    for (std::size_t i = 0; i < marks.size(); ++i) outcomes_[reborn[i]].life = std::move(marks[i].life);
  }

  void note_who_stored() const {
    std::vector<Record> records;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      if (item.key_name.empty() || item.key_name == Item::kOperatorsKey || !outcomes_[i].is_new ||
          !outcomes_[i].is_in_graph())
        continue;
      records.push_back(revision_by(item, revised::kStored, began_).to_record(""));
    }
    put_records(env_.store, Table::history, records);
  }

  // One that has been shelved since the items were screened would pass for new, and an update would make a
  // stub.
  void recover_shelved(const std::vector<std::string>& ids,
                       std::vector<std::optional<Record>>& stored) const {
    if (std::ranges::count(stored, false, &std::optional<Record>::has_value) == 0 ||
        !has_had_retractions(env_))
      return;
    for (int round = 0; round < kMostRounds; ++round) {
      auto places = locate(env_, ids);
      stored = map_to(places, [](const Whereabouts& place) { return place.stored; });
      if (std::ranges::none_of(places, &Whereabouts::is_retracted)) return;
      put_back(env_, ids);
    }
    throw_contended("a retracted document");
  }

  std::vector<Fold> read(const Groups& groups) const {
    const auto ids = map_to(groups, [](const auto& group) { return group.first; });
    auto stored = env_.store.get(Table::documents, ids);
    recover_shelved(ids, stored);
    auto marks = load_marks(env_, ids);
    return map_to(ids, [&, i = std::size_t{0}](const std::string& /*id*/) mutable {
      auto& record = stored[i];
      DocumentMark& mark = marks[i++];
      // A write now would undo a delete that is under way, or that a crash has interrupted.
      if (record && record->rev == mark.deleted_rev && finish_delete(env_, mark)) record.reset();
      return Fold(env_, std::move(record), std::move(mark));
    });
  }

  // Returns the items that another writer got ahead of, or that wait for an insert.
  Groups read_and_merge(const Groups& groups) {
    std::vector<Fold> folds = read(groups);
    std::vector<Write> writes;
    std::vector<Record> marks;
    std::vector<Record> origins;
    std::vector<Visit> changes;
    auto fold = folds.begin();
    for (const auto& [id, places] : groups) {
      for (const std::size_t place : places) {
        const Item& item = items_[place];
        const Outcome& outcome = outcomes_[place] = fold->apply(item, tried_at_[place]);
        if (outcome.fate == Fate::updated && outcome.was_known && item.is_derived()) {
          const bool spends = item.is_external_output() && !is_relation(item.document);
          changes.push_back({*item.lineage, item.document, visited::kChanged, spends ? "derived" : ""});
        }
      }
      if (fold->dirty()) writes.push_back({id, fold->rev(), fold->current().get()});
      history_.add(id, std::move(fold->history()));
      if (fold->needs_mark()) marks.push_back(fold->mark().to_record());
      if (const auto& lost = fold->lost_origin())
        origins.push_back(lost->to_record(id, fold->mark().life, true));
      ++fold;
    }
    // These go first: once the document is written, a repeat could no longer tell them.
    if (!std::ranges::all_of(put_records(env_.store, Table::marks, marks), &Written::stored)) return groups;
    put_records(env_.store, Table::origins, origins);
    history_.write();
    record_visits(env_, changes);
    return settle(groups, folds,
                  writes.empty() ? std::vector<Written>() : env_.store.put(Table::documents, writes));
  }

  Groups settle(const Groups& groups, const std::vector<Fold>& folds, const std::vector<Written>& results) {
    Groups beaten;
    auto result = results.begin();
    auto fold = folds.begin();
    for (const auto& [id, places] : groups) {
      const Written written = fold->dirty() ? *result++ : Written{.rev = fold->rev()};
      for (const std::size_t place : places) {
        Outcome& outcome = outcomes_[place];
        const bool waits = outcome.fate == Fate::undecided && written.status != Written::Status::refused;
        if (waits || written.status == Written::Status::conflict) beaten[id].push_back(place);
        if (written.status == Written::Status::refused) history_.withdraw(id);
        if (waits) continue;
        if (written.in_doubt && !tried_at_[place]) tried_at_[place] = began_;
        if (written.status == Written::Status::refused) outcome = refusal(written);
        if (outcome.rejected()) continue;
        outcome.rev = written.rev;
        outcome.life = fold->mark().life;
        outcome.merged = fold->current();
      }
      ++fold;
    }
    return beaten;
  }

  static Outcome refusal(const Written& written) {
    return {.fate = Fate::refused, .message = "the store refuses it: " + written.message};
  }

  const Env& env_;
  std::span<const Item> items_;
  std::span<Outcome> outcomes_;
  std::vector<std::optional<Millis>> tried_at_;
  HistoryWriter history_{env_};
  const Millis began_ = env_.clock.now();
};

}  // namespace

void write_documents(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  Writer(env, items, outcomes).run();
}

}  // namespace starflow
