#include "pipeline/intake.hpp"

#include <fmt/core.h>

#include <set>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/ingest.hpp"
#include "pipeline/insurance.hpp"
#include "pipeline/wire.hpp"
#include "pipeline/writer.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

constexpr std::string_view kNoticeQueue = "starflow.announcements";
constexpr std::size_t kIntakePrefetch = 2 * kIntakeBatch;
// A batch for each thread, and a full one waiting. CouchDB takes twice as long over many small ones.
constexpr std::size_t kIngestPrefetch = (kIngestThreads + 1) * kIntakeBatch;

// Whether a message on the notice queue is for it: the actors' patterns may catch what other queues serve.
bool is_notice(const Message& message) {
  return is_under(message.key, kNewKey) && !is_under(message.key, kRouteKey);
}

Outcome bury_unexpected(const Env& env, const Item& item, const std::exception& error) {
  const DeadLetter letter{
      .reason = std::string(dead::kFailed), .message = error.what(), .source = item.source};
  env.store.transaction([&] { bury(env, {letter}); });
  return {.fate = Fate::refused, .message = letter.message, .letter_id = letter.id()};
}

// One item that trips a fault of ours must not take its neighbours with it, so the batch is halved down to
// it.
std::vector<Outcome> ingest_apart(const Env& env, std::span<Item> items) {
  const auto mark_as_tried = [&] {
    for (auto& item : items) item.repeat = item.repeat || !env.store.atomic();
  };
  try {
    std::vector<Outcome> outcomes;
    env.store.transaction([&] { outcomes = ingest(env, items); });
    return outcomes;
  } catch (const Unavailable&) {
    mark_as_tried();
    throw;
  } catch (const std::exception& error) {
    mark_as_tried();
    if (items.size() == 1) return {bury_unexpected(env, items.front(), error)};
  }
  auto outcomes = ingest_apart(env, items.first(items.size() / 2));
  for (auto& outcome : ingest_apart(env, items.subspan(items.size() / 2)))
    outcomes.push_back(std::move(outcome));
  return outcomes;
}

std::vector<Outcome> take_in(const Env& env, std::vector<Item>& items,
                             const std::vector<DeadLetter>& letters) {
  if (!letters.empty()) env.store.transaction([&] { bury(env, letters); });
  return items.empty() ? std::vector<Outcome>() : ingest_apart(env, items);
}

// Nothing else holds such an item, and its steps may be written and not yet queued.
Document note_unstored(const Item& item) {
  Document note{{"document", item.document},
                {"patch", item.mode == Mode::patch},
                {"notice", item.mode == Mode::notice},
                {"routed", item.routed},
                {"to", item.addressee}};
  if (item.lineage) note["lineage"] = item.lineage->to_json();
  return note;
}

Item unstored_item(const Document& note) {
  Item item{.document = object_at(note, "document"),
            .addressee = std::string(string_at(note, "to")),
            .routed = flag_at(note, "routed"),
            .repeat = true};
  if (flag_at(note, "patch")) item.mode = Mode::patch;
  if (flag_at(note, "notice")) item.mode = Mode::notice;
  if (note.contains("lineage"))
    item.lineage = std::make_shared<Lineage>(Lineage::from_json(object_at(note, "lineage")));
  return item;
}

Document respread_note(const Env& env, const std::vector<Item>& items) {
  json::array ids;
  Document lineages;
  json::array unstored;
  for (const auto& item : items) {
    if (item.mode == Mode::event) continue;
    if (item.mode == Mode::notice || is_transient(item.document)) {
      unstored.emplace_back(note_unstored(item));
      continue;
    }
    ids.emplace_back(id_of(item.document));
    if (item.lineage) lineages[id_of(item.document)] = item.lineage->to_json();
  }
  const Bounds& bounds = env.settings.bounds;
  return {{"ids", std::move(ids)},
          {"lineages", std::move(lineages)},
          {"unstored", std::move(unstored)},
          {"budgets", to_object(bounds.budgets)},
          {"scope", bounds.scope.to_json()}};
}

}  // namespace

std::vector<QueueSpec> intake_queues(const Registry& actors) {
  const std::string documents(kDocumentsExchange);
  std::set<std::string> patterns;
  for (const auto& actor : actors.all()) {
    for (const auto& pattern : actor.on) {
      if (!is_under(pattern, "updated")) patterns.insert("documents." + pattern);
    }
  }
  return {{"documents.ingest", documents, {"documents.ingest.#"}, kIngestPrefetch},
          {"documents.updates.ingest", documents, {"documents.updated.#"}, kIntakePrefetch},
          {"documents.targets", documents, {"documents.new.target.#"}, kIntakePrefetch},
          {"events", std::string(kEventsExchange), {"event.#"}, kIntakePrefetch},
          {std::string(kNoticeQueue), documents, {patterns.begin(), patterns.end()}, kIntakePrefetch},
          {"starflow.dead-letters", documents, {std::string(kDeadLetterKey)}, kIntakePrefetch}};
}

IntakeBatch::IntakeBatch(const Env& env, std::string queue, std::vector<Delivery> deliveries)
    : env_(env), queue_(std::move(queue)) {
  items_.reserve(deliveries.size());
  for (auto& delivery : deliveries) {
    tags_.push_back(delivery.tag);
    const bool for_another_queue = queue_ == kNoticeQueue && !is_notice(delivery.message);
    if (!for_another_queue && !is_own(delivery.message))
      take(std::move(delivery.message), delivery.redelivered);
  }
}

void IntakeBatch::take(Message message, bool redelivered) {
  // A producer may send straight to a queue, and then the key is the queue's name.
  if (message.exchange.empty() && queue_ == "documents.updates.ingest") message.key = kUpdatedKey;
  if (message.exchange.empty() && queue_ == "documents.targets") message.key = kRouteKey;
  if (message.exchange.empty()) message.exchange = queue_ == "events" ? kEventsExchange : kDocumentsExchange;
  try {
    if (message.key == kDeadLetterKey) {
      letters_.push_back(DeadLetter::from_json(parse_object(message.body)));
      letters_.back().step.clear();
      return;
    }
    items_.push_back(
        make_item(parse_body(message.body, env_.settings.limits), message, env_.settings, env_.clock.now()));
    items_.back().from_bus = true;
    items_.back().repeat = redelivered;
  } catch (const Invalid& error) {
    log::warning(fmt::format("a message under {} is a dead letter: {}", message.key, error.what()));
    letters_.push_back(
        {.reason = std::string(dead::kInvalid), .message = error.what(), .source = std::move(message)});
  }
}

void IntakeBatch::process() {
  take_in(env_, items_, letters_);
  items_.clear();
  letters_.clear();
  env_.bus.ack(queue_, tags_);
}

std::vector<Outcome> submit(const Env& env, std::vector<Item>& items,
                            const std::vector<DeadLetter>& letters) {
  if (env.store.atomic() || items.empty()) return take_in(env, items, letters);
  std::vector<Outcome> outcomes;
  insured(env, {{"respread", respread_note(env, items)}}, [&] { outcomes = take_in(env, items, letters); });
  return outcomes;
}

void respread(const Env& env, const Document& note) {
  const Bounds bounds{budgets_in(object_at(note, "budgets"), {}), Scope::from_json(object_at(note, "scope"))};
  std::vector<std::string> ids;
  for (const auto& id : array_at(note, "ids")) ids.emplace_back(id.as_string());
  const auto read = [&](Table table) {
    return ids.empty() ? std::vector<std::optional<Record>>() : env.store.get(table, ids);
  };
  auto stored = read(Table::documents);
  for (auto& id : ids) id = first_content_mark(id);
  const auto updated = read(Table::marks);

  std::vector<Item> items;
  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    auto& record = stored[i];
    if (!record) continue;
    const Document& sent = object_at(object_at(note, "lineages"), record->id);
    auto lineage = std::make_shared<Lineage>(arrival_lineage(record->body, sent, bounds));
    items.push_back({.document = std::move(record->body), .lineage = std::move(lineage), .repeat = true});
    outcomes.push_back(
        {.fate = Fate::duplicate, .rev = record->rev, .is_new = true, .is_changed = updated[i].has_value()});
  }
  for (const auto& unstored : array_at(note, "unstored")) {
    items.push_back(unstored_item(unstored.as_object()));
    outcomes.push_back({.fate = Fate::delivered});
  }
  env.store.transaction([&] { spread(env, items, outcomes); });
}

}  // namespace starflow
