#include "pipeline/apply.hpp"

#include <algorithm>

#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/relation.hpp"
#include "pipeline/derivation.hpp"
#include "pipeline/dispatch.hpp"
#include "pipeline/events.hpp"
#include "pipeline/ingest.hpp"
#include "pipeline/reaches.hpp"
#include "pipeline/ticket.hpp"

namespace starflow {
namespace {

constexpr std::size_t kWalkBatch = 1000;

void sort_and_unique(std::vector<std::string>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

// By the stored lineage, which reads the same on a repeat.
bool was_created_by(const Step& step, const Document& stored) {
  const Document& lineage = lineage_in(stored);
  const json::array& path = array_at(lineage, "actor_path");
  return belongs_to(stored, step.lineage.trace_id) && string_at(lineage, "parent_id") == step.input_id &&
         !path.empty() && path.back().is_string() && path.back().get_string() == step.actor;
}

void note_yield(Step& step, std::span<const Item> items, std::span<const Outcome> outcomes) {
  Yield& yield = step.yield;
  std::vector<std::string> created;
  step.rejected = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    const Outcome& outcome = outcomes[i];
    const std::string_view id = id_of(item.document);
    if (outcome.rejected()) {
      ++step.rejected;
    } else if (outcome.fate == Fate::delivered) {
      if (!outcome.trace_id.empty()) yield.messages.push_back(item);
    } else if (is_relation(item.document) && item.mode != Mode::patch) {
      yield.relations.emplace_back(id);
    } else {
      if (item.mode != Mode::patch || outcome.is_new) yield.emitted.emplace_back(id);
      if (outcome.is_changed) yield.updated.emplace_back(id);
      if (item.mode != Mode::patch && was_created_by(step, outcome.document(item))) created.emplace_back(id);
    }
  }
  for (auto* ids : {&yield.emitted, &yield.updated, &yield.relations, &created}) sort_and_unique(*ids);
  step.created = static_cast<std::int64_t>(created.size());
}

// The pending outputs of several steps as one batch, without copying them.
class LentOutputs {
 public:
  LentOutputs(const std::vector<Step*>& steps, bool repeat) : steps_(steps) {
    std::size_t total = 0;
    for (const Step* step : steps) total += step->pending.size();
    items.reserve(total);
    for (Step* step : steps) {
      attach_lineage(*step, step->pending);
      for (auto& item : step->pending) items.emplace_back(std::move(item)).repeat = repeat;
    }
  }
  LentOutputs(const LentOutputs&) = delete;
  LentOutputs& operator=(const LentOutputs&) = delete;
  ~LentOutputs() {
    auto next = items.begin();
    for (Step* step : steps_) {
      for (auto& item : step->pending) item = std::move(*next++);
    }
  }

  std::vector<Item> items;

 private:
  const std::vector<Step*>& steps_;
};

class YieldWalk {
 public:
  YieldWalk(const Env& env, bool repeat) : env_(env), repeat_(repeat) {}

  void add(Step& step) {
    const auto emitted = std::make_shared<Lineage>(step.lineage.after_emit(step.actor, step.input_id));
    for (const auto& id : step.yield.emitted) add_stored(id, emitted, Topic::created);
    for (const auto& id : step.yield.relations) add_stored(id, emitted, Topic::created);
    const auto updated = std::make_shared<Lineage>(step.lineage.after_update(step.actor, step.input_id));
    for (const auto& id : step.yield.updated) add_stored(id, updated, Topic::updated);

    attach_lineage(step, step.yield.messages);
    for (const auto& item : step.yield.messages) {
      const Sighting sighting{.document = item.document,
                              .topic = item.mode == Mode::patch ? Topic::updated : Topic::created,
                              .anchor = item.anchor,
                              .addressee = item.addressee,
                              .deliver = item.mode != Mode::patch,
                              .repeat = repeat_};
      add_offers(env_, sighting, *item.lineage, offers_);
    }
  }

  void flush() {
    const auto records =
        ids_.empty() ? std::vector<std::optional<Record>>() : env_.store.get(Table::documents, ids_);
    std::vector<Reach> reaches;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const auto& record = records[i];
      if (!record) continue;
      const auto& [lineage, topic] = ways_[i];
      if (!belongs_to(record->body, lineage->trace_id))
        reaches.push_back({lineage->trace_id, record->body, status::kUnchanged});
      const Sighting sighting{.document = record->body,
                              .rev = record->rev,
                              .topic = topic,
                              .anchor = record->id,
                              .deliver = topic == Topic::created,
                              .repeat = repeat_};
      add_offers(env_, sighting, *lineage, offers_);
    }
    // Going over the same ground is no fixed point of the actor's.
    for (auto& offer : offers_) offer.on_update = false;
    record_reaches(env_, reaches);
    offer_steps(env_, std::exchange(offers_, {}));
    ids_.clear();
    ways_.clear();
  }

 private:
  void add_stored(const std::string& id, const std::shared_ptr<Lineage>& lineage, Topic topic) {
    ids_.push_back(id);
    ways_.emplace_back(lineage, topic);
    if (ids_.size() >= kWalkBatch) flush();
  }

  const Env& env_;
  bool repeat_;
  std::vector<std::string> ids_;
  std::vector<std::pair<std::shared_ptr<Lineage>, Topic>> ways_;
  std::vector<Offer> offers_;
};

struct Saving {
  std::vector<Step*> written;
  std::vector<const Step*> beaten;
};

Saving try_to_save(const Env& env, const std::vector<Step*>& steps) {
  const auto saved = save_steps(env, steps);
  Saving saving;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (saved[i]) saving.written.push_back(steps[i]);
    if (!saved[i] && !env.store.atomic()) saving.beaten.push_back(steps[i]);
  }
  return saving;
}

// These could not be closed, mostly because a shorter way to them was found. Their outputs are stored, and to
// store them again as a repeat would give each of their children a second ticket.
void record_yields(const Env& env, const std::vector<const Step*>& applied) {
  std::vector<std::string> ids;
  ids.reserve(applied.size());
  for (const Step* step : applied) ids.push_back(step->id);
  auto stored = load_steps(env, ids);
  std::vector<Step*> changed;
  for (std::size_t i = 0; i < applied.size(); ++i) {
    auto& step = stored[i];
    if (!step || step->pending.empty() || step->resumed || step->reopened != applied[i]->reopened) continue;
    step->pending.clear();
    step->yield = applied[i]->yield;
    step->created = applied[i]->created;
    step->rejected = applied[i]->rejected;
    changed.push_back(&*step);
  }
  save_steps(env, changed);
}

// The first try may still be under way on another server. It takes what it finds written as seen to, so it
// must not close a step of which a second try may have written a part. The mark makes its closing write fail.
Saving mark_as_resumed(const Env& env, const std::vector<Step*>& steps) {
  std::vector<Step*> marked;
  std::vector<Step*> unmarked;
  for (Step* step : steps) (std::exchange(step->resumed, true) ? marked : unmarked).push_back(step);
  Saving saving = try_to_save(env, unmarked);
  saving.written.insert(saving.written.begin(), marked.begin(), marked.end());
  return saving;
}

}  // namespace

void walk_yields(const Env& env, const std::vector<Step*>& steps, bool repeat) {
  YieldWalk walk(env, repeat);
  for (Step* step : steps) walk.add(*step);
  walk.flush();
}

std::vector<const Step*> apply_steps(const Env& env, const std::vector<Step*>& ran, bool repeat) {
  repeat = repeat || std::ranges::any_of(ran, &Step::resumed);
  const auto [steps, left_alone] =
      repeat && !env.store.atomic() ? mark_as_resumed(env, ran) : Saving{ran, {}};
  // Whoever changed a step first may hold no ticket for it, and may die, so it gets a new one.
  enqueue(env, left_alone);
  std::vector<Step*> storing;
  std::vector<Step*> walking;
  std::vector<Document> events;
  for (Step* step : steps) {
    if (!step->pending.empty()) storing.push_back(step);
    if (step->pending.empty() && !step->yield.empty()) walking.push_back(step);
    if (step->yield.cut > 0) events.push_back(stopped_event(env, *step, stop::kFanout));
  }
  walk_yields(env, walking, repeat);
  if (!storing.empty()) {
    const LentOutputs lent(storing, repeat);
    const auto outcomes = ingest(env, lent.items);
    std::size_t first = 0;
    for (Step* step : storing) {
      const std::size_t count = step->pending.size();
      note_yield(*step, std::span(lent.items).subspan(first, count),
                 std::span(outcomes).subspan(first, count));
      first += count;
    }
  }
  record_events(env, events);

  std::vector<Step> closed;
  closed.reserve(steps.size());
  std::vector<Step*> closing;
  for (Step* step : steps) {
    auto pending = std::exchange(step->pending, {});
    closing.push_back(&closed.emplace_back(std::move(*step)));
    closed.back().become(StepState::done);
    step->pending = std::move(pending);
  }
  const auto [written, beaten] = try_to_save(env, closing);
  record_yields(env, beaten);
  enqueue(env, beaten);
  follow_up(env, {written.begin(), written.end()});
  return left_alone;
}

}  // namespace starflow
