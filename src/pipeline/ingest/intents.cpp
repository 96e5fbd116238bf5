#include "pipeline/ingest/intents.hpp"

#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/target.hpp"
#include "pipeline/ingest/intake.hpp"

namespace starflow {
namespace {

// After this long a process that lives has most likely given the write up. If not, a repeat does no harm.
constexpr Millis kOldIntent = 30'000;

// By the time of a redo the sender may have gone on to later values, which must stay.
void note_base_revisions(const Env& env, std::vector<Item>& items) {
  const auto ids = map_to(items, [](const Item& item) {
    const bool is_merged =
        item.mode == Mode::patch || (is_target(item.document) && is_recurring(item.document));
    return std::string(is_merged ? id_of(item.document) : "");
  });
  const auto stored = get_records(env.store, Table::documents, ids);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (const auto& record = stored[i]; !ids[i].empty()) items[i].base_rev = record ? record->rev : "";
  }
}

void redo(const Env& env, Record intent) {
  // The first try takes what it finds stored as announced. The new revision keeps it from removing the
  // intent.
  intent.body["presence"] = env.bus.presence();
  intent.body["began"] = env.clock.now();
  const Written taken = put_records(env.store, Table::intents, {intent}).front();
  if (!taken.stored()) return;
  Settings settings = env.settings;
  settings.bounds = {budgets_in(object_at(intent.body, "budgets"), {}),
                     Scope::from_json(object_at(intent.body, "scope"))};
  const Millis first_try = integer_at(intent.body, "at");
  auto items = map_to(intent.body.at("items").as_array(), [&](json::value& stored) {
    Item item = Item::from_json(std::move(stored.as_object()));
    item.tried_at = first_try;
    return item;
  });
  take_in({env.store, env.bus, env.clock, settings, env.actors, env.monitor}, items, {});
  remove_one(env.store, Table::intents, intent.id);
}

// An update goes only into the revision that an intent names, so a redo makes it or knows that nobody will.
std::vector<Outcome> submit_with_intent(const Env& env, std::vector<Item>& items,
                                        const std::vector<DeadLetter>& letters, int round) {
  if (round == kMostRounds) throw_contended("a document");
  note_base_revisions(env, items);
  std::vector<Record> intent;
  intent.push_back(intent_for(items, env.settings.bounds, env.clock.now()));
  intent.front().body["presence"] = env.bus.presence();
  const Written written = put_records(env.store, Table::intents, intent).front();
  if (!written.stored()) throw_contended("an intent");
  intent.front() = {.id = intent.front().id, .rev = written.rev};
  auto outcomes = take_in(env, items, letters);
  remove_records(env.store, Table::intents, intent);
  std::vector<Item> overtaken;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (outcomes[i].is_overtaken) overtaken.push_back(items[i]);
  }
  if (overtaken.empty()) return outcomes;
  auto later = submit_with_intent(env, overtaken, {}, round + 1);
  for (auto next = later.begin(); auto& outcome : outcomes) {
    if (outcome.is_overtaken) outcome = std::move(*next++);
  }
  return outcomes;
}

}  // namespace

Record intent_for(std::span<const Item> items, const Bounds& bounds, Millis now) {
  Record intent{
      .id = new_ulid(now),
      .body = {{"at", now}, {"budgets", to_object(bounds.budgets)}, {"scope", bounds.scope.to_json()}}};
  json::array& stored = intent.body["items"].emplace_array();
  for (const Item& item : items) stored.emplace_back(item.to_json());
  return intent;
}

std::vector<Outcome> submit(const Env& env, std::vector<Item>& items,
                            const std::vector<DeadLetter>& letters) {
  if (items.empty() || !needs_write_ahead(env.store)) return take_in(env, items, letters);
  return submit_with_intent(env, items, letters, 0);
}

bool redo_intents(const Env& env, Millis until) {
  bool left = false;
  for_each_page(env.store, {.table = Table::intents, .until = until, .limit = 10},
                [&](std::vector<Record>& intents) {
                  for (auto& intent : intents) {
                    const Millis age =
                        env.clock.now() - integer_at(intent.body, "began", integer_at(intent.body, "at"));
                    const std::string presence = text_at(intent.body, "presence");
                    if (age < kOldIntent && !presence.empty() && env.bus.is_present(presence)) {
                      left = true;
                    } else {
                      redo(env, std::move(intent));
                    }
                  }
                  return true;
                });
  return left;
}

}  // namespace starflow
