#include "pipeline/support/settle.hpp"

#include "model/fields.hpp"
#include "pipeline/support/moves.hpp"
#include "pipeline/support/reverts.hpp"
#include "pipeline/support/withdrawn_steps.hpp"

namespace starflow {
namespace {

// Writers wait for a few seconds at most.
constexpr std::int64_t kMostInOneTransaction = 30'000;
constexpr std::size_t kMostExamples = 20;
constexpr std::size_t kMostDatasetsNamed = 100;

void count(const Standing& standing, Counts& counts, std::vector<std::string>& examples) {
  ++counts[standing.dtype];
  if (examples.size() < kMostExamples && standing.dtype != "relation") examples.push_back(standing.id);
}

}  // namespace

class Settling::Round {
 public:
  Round(Settling& settling, Assumed* assumed, std::int64_t most = INT64_MAX)
      : settling_(settling), env_(settling.env_), support_(env_, assumed) {
    TemporarySet reached;
    settling.seeds_.for_each([&](const std::string& id) { reached.insert(id); });
    reached.for_each_part([&](const std::vector<std::string>& ids) {
      is_whole = is_whole && reached.size() <= most;
      if (!is_whole) return;
      std::vector<std::string> changed;
      for (const Standing& standing : support_.judge(ids)) {
        if (sort(standing)) changed.push_back(standing.id);
      }
      for_each_dependent(env_, changed, [&](std::string_view id) { reached.insert(id); });
      for (const std::string& id : changed) changed_.insert(id);
    });
  }

  // False if there was none to make.
  bool move() {
    bool moved = returning_.size() > 0;
    leaving_.for_each_part([&](const std::vector<std::string>& ids) {
      settling_.note_moving(ids);
      moved = shelve(env_, ids, settling_.options_.retraction, [&] { settling_.note_moving(ids); }) || moved;
    });
    returning_.for_each_part([&](const std::vector<std::string>& ids) { settling_.bring_back(ids); });
    return moved;
  }

  // In place of `move`, where nothing can have changed since the look.
  void move_for_good() {
    leaving_.for_each_part([&](const auto& ids) { shelve(env_, ids, settling_.options_.retraction, [] {}); });
    returning_.for_each_part([&](const std::vector<std::string>& ids) {
      for (const std::string& id : put_back(env_, ids)) returned_.insert(id);
    });
  }

  // False if another round is needed.
  bool finish() {
    const Options& options = settling_.options_;
    FieldReverts reverts(env_, options.retraction, options.key_name);
    changed_.for_each_part([&](const auto& ids) { reverts.add_written_from(ids); });
    for (TemporarySet* revised : {&settling_.revised_, &returned_, &staying_})
      revised->for_each_part([&](const auto& ids) { reverts.add_written_into(ids); });
    reverts.run();
    returned_.for_each_part([&](const auto& ids) { resume_steps(env_, {ids.begin(), ids.end()}); });
    bool is_clear = true;
    returned_.for_each_part([&](const auto& ids) { is_clear = clear_shelf(env_, ids) && is_clear; });
    return is_clear;
  }

  Effects effects;
  /// Else it has reached `most`, and must not be acted on.
  bool is_whole = true;

 private:
  // Whether what rests on it may be out of place.
  bool sort(const Standing& standing) {
    const bool exists = !standing.dtype.empty();
    const Options& options = settling_.options_;
    if (standing.stays && standing.has_shelf_record) {
      (exists && !standing.is_stored ? returning_ : returned_).insert(standing.id);
      if (exists) ++effects.came_back[standing.dtype];
    } else if (standing.stays && exists) {
      if (standing.dtype != "relation" && standing.dtype != "target") {
        count(standing, effects.stayed, effects.some_that_stayed);
        staying_.insert(standing.id);
      }
    } else if (exists && (standing.is_stored ||
                          (!options.retraction.empty() && standing.went_with == options.retraction))) {
      if (standing.is_stored) leaving_.insert(standing.id);
      count(standing, effects.went, effects.some_that_went);
    }
    if (exists && !standing.stays && effects.datasets.size() < kMostDatasetsNamed)
      effects.datasets.insert(standing.dataset);
    // A target holds, or ceases to, with the document that it names.
    if (standing.stays) return standing.has_shelf_record || standing.dtype == "target";
    return standing.is_stored || options.is_thorough || settling_.moved_.contains(standing.id);
  }

  Settling& settling_;
  const Env& env_;
  Support support_;
  TemporarySet changed_;
  TemporarySet staying_;
  TemporarySet leaving_;
  TemporarySet returning_;
  /// They are back, and still have a record on the shelf.
  TemporarySet returned_;
};

// A move rests on a reading that may be out of date, and whatever led to it may be over by the time of a
// crash. So it is noted before, and again between its writes, in case another process has dealt with the
// first note.
void Settling::note_moving(const std::vector<std::string>& ids) {
  for (const std::string& id : ids) moved_.insert(id), seeds_.insert(id);
  const Document details{{"ids", json::array(ids.begin(), ids.end())}, {"retraction", options_.retraction}};
  Operation moves = Operation::asked_now(env_, {}, options_.key_name, details);
  moves.list = operation::kMoves;
  const Record note = moves.to_record();
  notes_.push_back({note.id, put_records(env_.store, Table::operations, {note}).front().rev});
}

std::vector<std::string> Settling::bring_back(const std::vector<std::string>& ids) {
  note_moving(ids);
  auto stored = put_back(env_, ids);
  note_moving(ids);
  return stored;
}

void settle_noted_moves(const Env& env, Millis until) {
  std::optional<Settling> settling;
  std::vector<Record> notes;
  for_each_record(
      env.store, {.table = Table::operations, .list = std::string(operation::kMoves), .until = until},
      [&](const Record& note) {
        const Operation left = Operation::from_record(note);
        if (!settling)
          settling.emplace(env, Settling::Options{.retraction = text_at(left.details, "retraction"),
                                                  .key_name = left.key_name});
        for (const auto& id : array_at(left.details, "ids")) settling->add(id.as_string());
        notes.push_back({note.id, note.rev});
      });
  if (settling) settling->run();
  remove_records(env.store, Table::operations, notes);
}

Effects Settling::preview(Assumed& assumed) { return Round(*this, &assumed).effects; }

Effects Settling::run() {
  std::optional<Effects> first;
  bool is_settled = false;
  if (!needs_write_ahead(env_.store)) {
    env_.store.transaction([&] {
      Round round(*this, nullptr, kMostInOneTransaction);
      if (!round.is_whole) return;
      first = round.effects;
      round.move_for_good();
      is_settled = round.finish();
    });
  }
  for (int rounds = 0; !is_settled; ++rounds) {
    if (rounds == kMostRounds) throw_contended("what a retraction takes");
    Round round(*this, nullptr);
    if (!first) first = round.effects;
    is_settled = !round.move() && round.finish();
  }
  remove_records(env_.store, Table::operations, notes_);
  return first.value_or(Effects());
}

Document Effects::to_json() const {
  const auto object_of = [](const Counts& counts) { return Document(counts.begin(), counts.end()); };
  const auto array_of = [](const auto& texts) { return json::array(texts.begin(), texts.end()); };
  return {{"removed", object_of(went)},
          {"stayed", object_of(stayed)},
          {"removed_ids", array_of(some_that_went)},
          {"stayed_ids", array_of(some_that_stayed)},
          {"datasets", array_of(datasets)}};
}

}  // namespace starflow
