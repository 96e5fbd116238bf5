#include "pipeline/steps/apply.hpp"

#include <algorithm>
#include <numeric>

#include "items/derivation.hpp"
#include "model/guards.hpp"
#include "model/relation.hpp"
#include "pipeline/ingest/ingest.hpp"
#include "pipeline/records/events.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/ticket.hpp"

namespace starflow {
namespace {

void note_outputs(Step& step, std::span<const Item> items, std::span<Outcome> outcomes) {
  Outputs& outputs = step.outputs;
  const Origin self{step.input_id, step.actor, step.lineage.trace_id};
  std::vector<std::string> created;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    Outcome& outcome = outcomes[i];
    const std::string_view id = id_of(item.document);
    std::ranges::move(outcome.next, std::back_inserter(outputs.next));
    std::ranges::move(outcome.next_by_update, std::back_inserter(outputs.next_by_update));
    if (outcome.fate == Fate::retracted && !is_relation(item.document)) ++outputs.retracted;
    if (step.replaces) std::ranges::copy(field_keys(item.document), std::back_inserter(outputs.fields));
    if (outcome.rejected()) {
      if (!outcome.letter_id.empty()) ++outputs.rejected;
    } else if (outcome.fate == Fate::delivered) {
      if (!outcome.trace_id.empty()) outputs.transients.emplace_back(id);
    } else if (item.mode == Mode::patch) {
      if (outcome.is_new) outputs.emitted.emplace_back(id);
      if (outcome.is_changed) outputs.updated.emplace_back(id);
    } else if (is_relation(item.document)) {
      outputs.relations.emplace_back(id);
    } else {
      outputs.emitted.emplace_back(id);
      if (outcome.is_changed) outputs.updated.emplace_back(id);
      // By the stored lineage, which reads the same on a repeat.
      if (outcome.fate == Fate::stored || Origin::told_by(outcome.document(item)).is_same_step(self))
        created.emplace_back(id);
    }
  }
  for (auto* ids : {&outputs.emitted, &outputs.updated, &outputs.relations, &outputs.transients,
                    &outputs.next, &outputs.next_by_update, &outputs.fields, &created}) {
    std::ranges::sort(*ids);
    ids->erase(std::unique(ids->begin(), ids->end()), ids->end());
  }
  outputs.created = std::ssize(created);
}

// The pending outputs of several steps as one batch, without copying them.
class LentOutputs {
 public:
  explicit LentOutputs(const std::vector<Step*>& steps) : steps_(steps) {
    std::size_t total = 0;
    for (const Step* step : steps) total += step->pending.size();
    items.reserve(total);
    for (Step* step : steps) {
      attach_lineage(*step, step->pending);
      for (auto& item : step->pending)
        items.emplace_back(std::move(item)).tried_at =
            step->taken_over ? std::optional(step->ran_at) : std::nullopt;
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

// In a transaction a step is never stored as `ran`, so it is still open if its own batch has come to it by
// another way. That way has yet to be followed.
void take_in_run(Step& stored, const Step& ran) {
  stored.following = true;
  stored.epoch = ran.epoch;
  stored.marking = ran.marking;
  if (stored.delivers) stored.lineage.scope = stored.lineage.scope.narrowed_by(ran.lineage.scope);
}

// A first try takes what it finds stored as announced. So it must not close a step that has been taken over:
// the other try may have stored a part, and died.
void close_steps(const Env& env, const std::vector<Step*>& applied) {
  std::vector<Step> closing;
  std::vector<bool> was_repeat;
  for (Step* step : applied) {
    was_repeat.push_back(step->taken_over);
    auto pending = std::exchange(step->pending, {});
    closing.emplace_back(std::move(*step)).become(StepState::done);
    step->pending = std::move(pending);
  }
  std::vector<std::size_t> left(closing.size());
  std::iota(left.begin(), left.end(), 0);
  for (int round = 0; !left.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a step");
    const auto saved = save_steps(env, map_to(left, [&](std::size_t place) { return &closing[place]; }));
    auto stored = load_steps(env, map_to(left, [&, i = std::size_t{0}](std::size_t place) mutable {
                               return saved[i++] ? "" : closing[place].id;
                             }));
    auto now = stored.begin();
    for (const std::size_t place : std::exchange(left, {})) {
      auto& step = *now++;
      if (!step || !step->is_open() || step->turn != closing[place].turn ||
          (step->taken_over && !was_repeat[place]))
        continue;
      if (step->state == StepState::open) take_in_run(*step, closing[place]);
      step->outputs = std::move(closing[place].outputs);
      (closing[place] = std::move(*step)).become(StepState::done);
      left.push_back(place);
    }
  }
}

}  // namespace

void apply_steps(const Env& env, const std::vector<Step*>& ran) {
  if (ran.empty()) return;
  std::vector<Document> events;
  {
    const LentOutputs lent(ran);
    auto outcomes = ingest(env, lent.items);
    std::size_t first = 0;
    for (Step* step : ran) {
      const std::size_t count = step->pending.size();
      note_outputs(*step, std::span(lent.items).subspan(first, count),
                   std::span(outcomes).subspan(first, count));
      first += count;
      if (step->outputs.cut > 0) events.push_back(stopped_event(env, *step, stop::kFanout));
    }
  }
  record_events(env, events);
  close_steps(env, ran);
}

void take_over_steps(const Env& env, std::vector<Step*> ran) {
  const auto unmarked = std::ranges::partition(ran, &Step::taken_over);
  const std::vector<Step*> marking(unmarked.begin(), unmarked.end());
  for (Step* step : marking) step->taken_over = true;
  const auto saved = save_steps(env, marking);
  if (std::ranges::count(saved, false) > 0) throw_contended("a step");
  apply_steps(env, ran);
}

}  // namespace starflow
