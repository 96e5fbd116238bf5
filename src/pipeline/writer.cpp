#include "pipeline/writer.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_set>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/reaches.hpp"
#include "pipeline/records.hpp"

namespace starflow {
namespace {

// The items for one id, applied in memory to what is stored under it.
class Fold {
 public:
  Fold(const Env& env, std::optional<Record> stored, const std::optional<Record>& first_mark) : env_(env) {
    if (!stored) return;
    rev_ = std::move(stored->rev);
    current_ = std::make_shared<Document>(std::move(stored->body));
    was_updated_ = first_mark.has_value();
    if (first_mark) first_hash_ = string_at(first_mark->body, "hash");
  }

  Outcome apply(const Item& item, bool repeat) {
    try {
      return current_ ? meet(item, repeat) : insert(item);
    } catch (const Invalid& error) {
      return {.fate = Fate::refused, .message = error.what()};
    }
  }

  bool dirty() const { return dirty_; }
  const std::string& rev() const { return rev_; }
  const std::shared_ptr<Document>& current() const { return current_; }
  bool needs_first_mark() const { return content_changed_ && !was_updated_; }
  const std::string& first_hash() {
    if (first_hash_.empty()) first_hash_ = content_hash(*current_);
    return first_hash_;
  }

 private:
  Outcome insert(const Item& item) {
    if (item.mode == Mode::patch) {
      if (is_target(item.document)) check_target(item.document);
      check_schema(item.document, env_.settings);
    }
    current_ = std::make_shared<Document>(item.document);
    dirty_ = true;
    return {.fate = Fate::stored, .is_new = true};
  }

  Outcome meet(const Item& item, bool repeat) {
    const Document& incoming = item.document;
    Outcome outcome{.fate = Fate::duplicate,
                    .was_known = !item.lineage || !belongs_to(*current_, item.lineage->trace_id)};
    const auto is_first = [&] { return content_hash(incoming) == first_hash(); };
    outcome.is_new = repeat && is_first();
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
    const Change change =
        item.mode == Mode::keyed ? merge_finding(next, incoming) : merge_patch(next, incoming);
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
  std::string rev_;
  std::shared_ptr<Document> current_;
  std::string first_hash_;
  bool was_updated_ = false;
  bool dirty_ = false;
  bool content_changed_ = false;
};

class Writer {
 public:
  Writer(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes)
      : env_(env), items_(items), outcomes_(outcomes), in_doubt_(items.size()) {}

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
  }

 private:
  using Groups = std::map<std::string, std::vector<std::size_t>>;

  // Most documents are new, and then this one write is all that they cost.
  void insert_blindly() {
    std::unordered_set<std::string_view> patched;
    std::vector<Write> writes;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (outcomes_[i].fate != Fate::undecided) continue;
      const std::string_view id = id_of(items_[i].document);
      if (items_[i].mode == Mode::patch) patched.insert(id);
      if (patched.contains(id)) continue;
      writes.push_back({.id = id, .body = &items_[i].document});
      places.push_back(i);
    }
    if (writes.empty()) return;
    auto results = env_.store.put(Table::documents, writes);
    for (std::size_t i = 0; i < results.size(); ++i) {
      Outcome& outcome = outcomes_[places[i]];
      if (results[i].in_doubt) in_doubt_[places[i]] = true;
      if (results[i].status == Written::Status::refused) outcome = refusal(results[i]);
      if (!results[i].stored()) continue;
      outcome.fate = Fate::stored;
      outcome.rev = std::move(results[i].rev);
      outcome.is_new = true;
    }
  }

  std::vector<Fold> read(const Groups& groups) const {
    std::vector<std::string> ids;
    ids.reserve(groups.size());
    for (const auto& [id, places] : groups) ids.push_back(id);
    auto stored = env_.store.get(Table::documents, ids);
    for (auto& id : ids) id = first_content_mark(id);
    const auto marks = env_.store.get(Table::marks, ids);
    std::vector<Fold> folds;
    folds.reserve(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) folds.emplace_back(env_, std::move(stored[i]), marks[i]);
    return folds;
  }

  // Returns the groups that another writer got ahead of.
  Groups read_and_merge(const Groups& groups) {
    std::vector<Fold> folds = read(groups);
    std::vector<Write> writes;
    std::vector<Record> marks;
    std::vector<Reach> changes;
    auto fold = folds.begin();
    for (const auto& [id, places] : groups) {
      for (const std::size_t place : places) {
        const Item& item = items_[place];
        const Outcome& outcome = outcomes_[place] = fold->apply(item, item.repeat || in_doubt_[place]);
        if (outcome.fate == Fate::updated && outcome.was_known && item.is_derived()) {
          changes.push_back(
              {item.lineage->trace_id, item.document, status::kChanged, item.sender != Sender::step});
        }
      }
      if (fold->dirty()) writes.push_back({id, fold->rev(), fold->current().get()});
      if (fold->needs_first_mark())
        marks.push_back({.id = first_content_mark(id), .body = {{"hash", fold->first_hash()}}});
      ++fold;
    }
    // These two go first: once the document is written, a repeat could no longer tell them.
    put_records(env_.store, Table::marks, marks);
    record_reaches(env_, changes);
    return settle(groups, folds,
                  writes.empty() ? std::vector<Written>() : env_.store.put(Table::documents, writes));
  }

  Groups settle(const Groups& groups, const std::vector<Fold>& folds, const std::vector<Written>& results) {
    Groups beaten;
    auto result = results.begin();
    auto fold = folds.begin();
    for (const auto& [id, places] : groups) {
      const Written written = fold->dirty() ? *result++ : Written{.rev = fold->rev()};
      if (written.status == Written::Status::conflict) beaten.emplace(id, places);
      for (const std::size_t place : places) {
        Outcome& outcome = outcomes_[place];
        if (written.in_doubt) in_doubt_[place] = true;
        if (written.status == Written::Status::refused) outcome = refusal(written);
        if (outcome.rejected()) continue;
        outcome.rev = written.rev;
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
  std::vector<bool> in_doubt_;
};

}  // namespace

void write_documents(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  Writer(env, items, outcomes).run();
}

std::string first_content_mark(std::string_view document_id) {
  return "first-" + hash_parts({document_id}, 32);
}

}  // namespace starflow
