#include "worker/answer.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/text.hpp"
#include "pipeline/records/events.hpp"
#include "pipeline/steps/job.hpp"
#include "ports/log.hpp"
#include "worker/queues.hpp"

namespace starflow {
namespace {

Message event_message(const Step& step, const Document& event) {
  return {.exchange = std::string(kEventsExchange),
          .key = fmt::format("{}.{}", kEventKey, step.actor),
          .body = to_json(event),
          .type = "actorevent",
          .mandatory = true};
}

Message stop_message(const Workplace& place, const Step& step, std::string_view reason) {
  return event_message(step, step_event(step, "stopped", json::string(reason), reason, place.clock.now()));
}

Message output_message(const Item& item) {
  Message message = document_message(item.mode == Mode::patch ? kUpdatedKey : kIngestKey,
                                     dtype_of(item.document), to_json(item.document));
  message.mandatory = true;
  if (!item.addressee.empty()) {
    message.exchange.clear();
    message.key = targets_queue(item.addressee);
  }
  if (item.mode != Mode::insert || is_transient(item.document) || item.anchor != item.lineage->parent_id) {
    attach_work_header(message, {.lineage = item.lineage->to_json(),
                                 .keyed = item.mode == Mode::keyed,
                                 .addressee = item.addressee,
                                 .anchor = item.anchor});
  }
  return message;
}

// Inserts and patches take different queues, so a patch could overtake the document that it is for.
void fold_patches(std::vector<Item>& outputs) {
  std::vector<Item> kept;
  std::unordered_map<std::string, std::size_t> emitted;
  for (auto& item : outputs) {
    const std::string id(id_of(item.document));
    if (const auto found = emitted.find(id); item.mode == Mode::patch && found != emitted.end()) {
      merge_patch(kept[found->second].document, item.document);
      kept[found->second].mode = Mode::keyed;
      continue;
    }
    if (item.mode != Mode::patch && !is_transient(item.document)) emitted[id] = kept.size();
    kept.push_back(std::move(item));
  }
  outputs = std::move(kept);
}

// A retry is unacknowledged while it waits, which the broker does not allow for long. And a restart may end a
// pause.
constexpr Millis kLongestHeldRetry = 60'000;

Retry retry_of(const Request& request, std::string message, std::int64_t attempts, Millis due) {
  return {.letter = {.reason = std::string(dead::kFailed),
                     .message = std::move(message),
                     .source = request.source,
                     .actor = request.step.actor,
                     .trace_id = request.step.lineage.trace_id},
          .attempts = attempts,
          .due = due};
}

Answer with_events(const Request& request, const Derived& derived) {
  return {map_to(derived.events, [&](const Document& event) { return event_message(request.step, event); })};
}

}  // namespace

Retry Retry::parse(std::string_view body) {
  const Document retry = parse_object(body);
  Retry parsed{DeadLetter::from_json(retry), integer_at(retry, "attempts"), integer_at(retry, "due")};
  if (!retry.contains("attempts") || parsed.attempts < 0 || parsed.attempts > INT32_MAX || parsed.due < 1 ||
      parsed.letter.source.key.empty())
    throw Invalid("it is not a retry that a worker queued");
  return parsed;
}

std::size_t Answer::bytes() const {
  std::size_t sum = failure ? failure->letter.source.body.size() : 0;
  for (const auto& message : messages) sum += message.body.size();
  return sum;
}

Answer answer_stop(const Workplace& place, const Step& step, std::string_view reason) {
  return {.messages = {stop_message(place, step, reason)}};
}

Answer answer_invalid(const Workplace& place, const std::string& queue, Message message,
                      std::string_view fault) {
  log::warning(fmt::format("a message on {} is a dead letter: {}", queue, fault));
  DeadLetter letter{
      .reason = std::string(dead::kInvalid),
      .message = std::string(fault),
      .source = {.key = queue, .body = std::move(message.body), .message_id = message.message_id},
      .actor = place.actor().name};
  return {.failure = Retry{.letter = std::move(letter)}};
}

Answer answer_run(const Workplace& place, const Request& request, Derived derived,
                  const std::optional<Failure>& failure) {
  Answer answer = with_events(request, derived);
  if (failure) {
    Step step = request.step;
    std::string message = record_failure(step, *failure, place.settings.retry, place.clock.now());
    answer.failure = retry_of(request, std::move(message), step.attempts, step.due);
    return answer;
  }
  fold_patches(derived.outputs);
  attach_lineage(request.step, derived.outputs);
  for (const auto& item : derived.outputs) answer.messages.push_back(output_message(item));
  if (derived.cut > 0) answer.messages.push_back(stop_message(place, request.step, stop::kFanout));
  return answer;
}

Answer answer_hold(const Workplace& place, const Request& request, const Derived& derived, const Hold& hold) {
  Answer answer = with_events(request, derived);
  answer.failure = retry_of(request, hold.message, request.step.attempts,
                            std::min(hold.until, place.clock.now() + kLongestHeldRetry));
  return answer;
}

Message failure_message(const Retry& failure) {
  Document body = failure.letter.to_json();
  if (failure.due == 0) {
    return {.exchange = std::string(kDocumentsExchange),
            .key = std::string(kDeadLetterKey),
            .body = to_json(body),
            .mandatory = true};
  }
  body["attempts"] = failure.attempts;
  body["due"] = failure.due;
  return {.key = retries_queue(failure.letter.actor), .body = to_json(body)};
}

}  // namespace starflow
