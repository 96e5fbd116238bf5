#include "pipeline/ingest/intake.hpp"

#include <fmt/core.h>

#include <set>

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/ingest.hpp"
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

Outcome refuse_unexpected(const Env& env, const Item& item, const std::exception& error) {
  const DeadLetter letter{
      .reason = std::string(dead::kFailed), .message = error.what(), .source = item.source};
  env.store.transaction([&] { store_dead_letters(env, {letter}); });
  return {.fate = Fate::refused, .message = letter.message, .letter_id = letter.id()};
}

// One item that trips a fault of ours must not take its neighbours with it, so the batch is halved down to
// it.
std::vector<Outcome> ingest_apart(const Env& env, std::span<Item> items) {
  const auto mark_as_tried = [&, began = env.clock.now()] {
    for (auto& item : items) {
      if (!item.tried_at && needs_write_ahead(env.store)) item.tried_at = began;
    }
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
    if (items.size() == 1) return {refuse_unexpected(env, items.front(), error)};
  }
  auto outcomes = ingest_apart(env, items.first(items.size() / 2));
  for (auto& outcome : ingest_apart(env, items.subspan(items.size() / 2)))
    outcomes.push_back(std::move(outcome));
  return outcomes;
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
  std::vector<QueueSpec> queues = {
      {"documents.ingest", documents, {"documents.ingest.#"}, kIngestPrefetch},
      {"documents.updates.ingest", documents, {"documents.updated.#"}, kIntakePrefetch},
      {"documents.targets", documents, {"documents.new.target.#"}, kIntakePrefetch},
      {"events", std::string(kEventsExchange), {"event.#"}, kIntakePrefetch},
      {std::string(kNoticeQueue), documents, {patterns.begin(), patterns.end()}, kIntakePrefetch},
      {std::string(kDeadLetterQueue), documents, {std::string(kDeadLetterKey)}, kIntakePrefetch}};
  for (auto& queue : queues) queue.large_messages = true;
  return queues;
}

void IntakeBatch::parse_part() {
  items_.reserve(deliveries_.size() - parsed_);
  for (std::size_t bytes = 0; parsed_ < deliveries_.size() && bytes < kIngestBytes; ++parsed_) {
    auto& [message, redelivered, tag] = deliveries_[parsed_];
    tags_.push_back(tag);
    if ((queue_ == kNoticeQueue && !is_notice(message)) || is_own(message)) continue;
    const std::size_t before = items_.size();
    take(std::move(message), redelivered);
    if (items_.size() > before) bytes += footprint(items_.back().document);
  }
}

void IntakeBatch::take(Message message, bool redelivered) {
  // A producer may send straight to a queue, and then the key is the queue's name.
  if (message.exchange.empty() && queue_ == "documents.updates.ingest") message.key = kUpdatedKey;
  if (message.exchange.empty() && queue_ == "documents.targets") message.key = kRouteKey;
  if (message.exchange.empty()) message.exchange = queue_ == "events" ? kEventsExchange : kDocumentsExchange;
  try {
    if (queue_ == kDeadLetterQueue) {
      letters_.push_back(DeadLetter::from_json(parse_object(message.body)));
      letters_.back().step.clear();
      return;
    }
    items_.push_back(
        make_item(parse_body(message.body, env_.settings.limits), message, env_.settings, env_.clock.now()));
    items_.back().from_bus = true;
    if (redelivered) items_.back().tried_at = 0;
  } catch (const std::exception& error) {
    log::warning(fmt::format("a message under {} is a dead letter: {}", message.key, error.what()));
    letters_.push_back(
        {.reason = std::string(dead::kInvalid), .message = error.what(), .source = std::move(message)});
  }
}

void IntakeBatch::process() {
  for (; !tags_.empty() || parsed_ < deliveries_.size(); tags_.clear()) {
    if (tags_.empty()) parse_part();
    for (; !items_.empty() || !letters_.empty(); letters_.clear()) {
      const auto part = std::span(items_).first(count_fitting(env_.store, items_));
      take_in(env_, part, letters_);
      items_.erase(items_.begin(), items_.begin() + std::ssize(part));
    }
    env_.bus.ack(queue_, tags_);
  }
}

std::vector<Outcome> take_in(const Env& env, std::span<Item> items, const std::vector<DeadLetter>& letters) {
  if (!letters.empty()) env.store.transaction([&] { store_dead_letters(env, letters); });
  return items.empty() ? std::vector<Outcome>() : ingest_apart(env, items);
}

}  // namespace starflow
