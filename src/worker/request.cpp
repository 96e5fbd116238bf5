#include "worker/request.hpp"

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/guards.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/wire.hpp"
#include "worker/queues.hpp"

namespace starflow {
namespace {

// For the revision and lineage that the server adds to a document of the largest size.
constexpr std::size_t kAddedBytes = std::size_t{128} << 10U;

bool is_subscribed(const Workplace& place, const Message& message, const Document& input) {
  // What comes straight to the queue is a retry or a replay, and was chosen the first time.
  if (message.exchange.empty()) return true;
  // A target's own actor gets it from the router, on time.
  if (is_target(input) && actor_of(input) == place.actor().name) return false;
  const Topic topic = is_under(message.key, kUpdatedKey) ? Topic::updated : Topic::created;
  return !place.actors.subscribers(topic, input).empty();
}

// The server has confined a lineage, and only it knows what the operator has raised, so budgets stand as
// sent.
Lineage lineage_as_sent(const Document& input, const Document& sent, const Bounds& own) {
  return arrival_lineage(input, sent, {budgets_in(sent, own.budgets), own.scope});
}

std::optional<Request> parse_request(const Workplace& place, const std::string& queue,
                                     const Message& message) {
  const ActorDefinition& actor = place.actor();
  SizeLimits limits = place.settings.limits;
  limits.max_document_bytes += kAddedBytes;
  Document input = parse_body(message.body, limits);
  if (is_bound_for_server(message) && !is_transient(input)) return std::nullopt;

  const bool delivers = queue == targets_queue(actor.name);
  if (delivers) input.emplace("dtype", "target");
  const std::string rev(is_transient(input) ? "" : string_at(input, "_rev"));
  check_envelope(input);
  const auto rider = rider_of(message);
  const bool told_to_another = rider && !rider->addressee.empty() && rider->addressee != actor.name;
  if (told_to_another || (!delivers && !is_subscribed(place, message, input))) return std::nullopt;

  Message source{.key = queue, .body = message.body, .message_id = message.message_id};
  if (!input.contains("_id")) {
    // A target's id is new each time, so the message keeps it for the retries.
    const std::string id = id_for_arrival(input, source.message_id, place.clock.now());
    if (is_target(input) && source.message_id.empty()) source.message_id = id;
    input["_id"] = is_target(input) ? "target:" + hash_parts({source.message_id, source.body}, 32) : id;
  }
  if (!rev.empty()) input["_rev"] = rev;

  const bool follows_updates = !delivers && subscribes(actor, topic_key(Topic::updated, dtype_of(input)));
  const Bounds& bounds = place.settings.bounds;
  Step step{.actor = actor.name,
            .input_id = std::string(id_of(input)),
            .lineage = lineage_as_sent(input, rider ? rider->lineage : lineage_in(input), bounds),
            .input_rev = follows_updates ? rev : ""};
  // A root's own budgets are its sender's word alone.
  if (!rider && !delivers && step.lineage.is_root()) step.lineage.confine_to(bounds);
  step.id = step_id(step.lineage.trace_id, actor.name, step.input_id,
                    follows_updates || is_transient(input) ? content_hash(input) : "");
  if (rider) step.anchor = rider->anchor;
  if (!rev.empty()) step.anchor = step.input_id;
  if (rider) attach_rider(source, *rider);

  // A stored document is worked on once, whatever the trace. The rest are requests of their trace.
  std::string identity = delivers || rev.empty() ? step.id : step.claim_id();
  return Request{std::move(step), std::move(input), std::move(source), std::move(identity)};
}

}  // namespace

std::optional<Request> read_request(const Workplace& place, const std::string& queue,
                                    const Message& message) {
  try {
    return parse_request(place, queue, message);
  } catch (const Invalid&) {
    // The server makes the dead letter of what was sent to it.
    if (is_bound_for_server(message)) return std::nullopt;
    throw;
  }
}

std::string_view guard_stop(const ActorDefinition& actor, const Request& request) {
  const Lineage& lineage = request.step.lineage;
  const auto lasting = lasting_stop(lineage, actor.name, actor.repeatable, request.input);
  return lasting.empty() ? distance_stop(lineage, lineage.budgets) : lasting;
}

}  // namespace starflow
