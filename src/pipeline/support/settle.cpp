#include "pipeline/support/settle.hpp"

#include "model/fields.hpp"
#include "pipeline/support/moves.hpp"
#include "pipeline/support/reverts.hpp"
#include "pipeline/support/withdrawn_steps.hpp"

namespace starflow {
namespace {

constexpr std::size_t kMostExamples = 20;
constexpr std::size_t kMostDatasetsNamed = 100;

void count(const Standing& standing, Counts& counts, std::vector<std::string>& examples) {
  ++counts[standing.dtype];
  if (examples.size() < kMostExamples && standing.dtype != "relation") examples.push_back(standing.id);
}

}  // namespace

class Settling::Round {
 public:
  Round(Settling& settling, Assumed* assumed)
      : settling_(settling), env_(settling.env_), support_(env_, assumed) {
    TemporarySet reached;
    settling.seeds_.for_each([&](const std::string& id) { reached.insert(id); });
    std::int64_t passed = 0;
    std::int64_t level_ends = reached.size();
    reached.for_each_part([&](const std::vector<std::string>& ids) {
      std::vector<std::string> changed;
      for (const Standing& standing : support_.judge(ids)) {
        // Those before this place were all found before any that follows them was looked at.
        if (passed++ == level_ends) level_ends = reached.size(), level_starts_.push_back(returned_.size());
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
      for (const std::string& id : ids) settling_.shelved_here_.insert(id);
      moved = shelve(env_, ids, settling_.options_.retraction) || moved;
    });
    returning_.for_each_part([&](const std::vector<std::string>& ids) { put_back(env_, ids); });
    return moved;
  }

  // False if another round is needed.
  bool finish() {
    const Options& options = settling_.options_;
    FieldReverts reverts(env_, options.retraction, options.key_name);
    changed_.for_each_part([&](const auto& ids) { reverts.add_written_from(ids); });
    for (TemporarySet* revised : {&settling_.revised_, &returned_})
      revised->for_each_part([&](const auto& ids) { reverts.add_written_into(ids); });
    reverts.run();
    returned_.for_each_part([&](const auto& ids) { resume_steps(env_, {ids.begin(), ids.end()}); });
    // Deepest first, since a repeat follows these records down.
    for (std::int64_t end = returned_.size(); end > 0;) {
      while (level_starts_.back() >= end) level_starts_.pop_back();
      const std::int64_t start =
          std::max(level_starts_.back(), end - static_cast<std::int64_t>(kPageRecords));
      if (!clear_shelf(env_, returned_.part(start, end - start))) return false;
      end = start;
    }
    return true;
  }

  Effects effects;

 private:
  // Whether what rests on it may be out of place.
  bool sort(const Standing& standing) {
    const bool exists = !standing.dtype.empty();
    const Options& options = settling_.options_;
    if (standing.stays && standing.has_shelf_record) {
      (exists && !standing.is_stored ? returning_ : returned_).insert(standing.id);
      if (exists) ++effects.came_back[standing.dtype];
    } else if (standing.stays && exists) {
      if (standing.dtype != "relation" && standing.dtype != "target")
        count(standing, effects.stayed, effects.some_that_stayed);
    } else if (exists && (standing.is_stored ||
                          (!options.retraction.empty() && standing.went_with == options.retraction))) {
      if (standing.is_stored) leaving_.insert(standing.id);
      count(standing, effects.went, effects.some_that_went);
    }
    if (exists && !standing.stays && effects.datasets.size() < kMostDatasetsNamed)
      effects.datasets.insert(standing.dataset);
    // A target holds, or ceases to, with the document that it names.
    if (standing.stays) return standing.has_shelf_record || standing.dtype == "target";
    return standing.is_stored || options.is_thorough || settling_.shelved_here_.contains(standing.id);
  }

  Settling& settling_;
  const Env& env_;
  Support support_;
  TemporarySet changed_;
  TemporarySet leaving_;
  TemporarySet returning_;
  /// They are back, and still have a record on the shelf.
  TemporarySet returned_;
  std::vector<std::int64_t> level_starts_{0};
};

Effects Settling::preview(Assumed& assumed) { return Round(*this, &assumed).effects; }

Effects Settling::run() {
  std::optional<Effects> first;
  for (int rounds = 0; rounds < kMostRounds; ++rounds) {
    Round round(*this, nullptr);
    if (!first) first = round.effects;
    if (!round.move() && round.finish()) return *first;
  }
  throw_contended("what a retraction takes");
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
