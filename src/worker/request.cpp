#include "worker/request.hpp"

#include "items/arrival.hpp"
#include "items/discretion.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/guards.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "pipeline/dispatch/dispatch.hpp"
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
  const LocalActor& actor = place.actor();
  SizeLimits limits = place.settings.limits;
  limits.max_document_bytes += kAddedBytes;
  Document input = parse_body(message.body, limits);
  if (is_bound_for_server(message) && !is_transient(input)) return std::nullopt;

  const bool delivers = queue == targets_queue(actor.name);
  if (delivers) input.emplace("dtype", "target");
  const std::string rev(is_transient(input) ? "" : string_at(input, "_rev"));
  check_envelope(input);
  const auto header = work_header_of(message);
  const bool told_to_another = header && !header->addressee.empty() && header->addressee != actor.name;
  if (told_to_another || (!delivers && !is_subscribed(place, message, input))) return std::nullopt;

  Message source{.key = queue, .body = message.body, .message_id = message.message_id};
  if (!input.contains("_id")) {
    // A target's id is new each time, so the message keeps it for the retries.
    const std::string id = id_for_arrival(input, source.message_id, place.clock.now());
    if (is_target(input) && source.message_id.empty()) source.message_id = id;
    input["_id"] = is_target(input) ? "target:" + hash_parts({source.message_id, source.body}, 32) : id;
  }
  if (!rev.empty()) input["_rev"] = rev;

  const Bounds& bounds = place.settings.bounds;
  Lineage lineage = lineage_as_sent(input, header ? header->lineage : lineage_in(input), bounds);
  // A root's own budgets are its sender's word alone.
  if (!header && !delivers && lineage.is_root()) lineage.confine_to(bounds);
  const WorkHeader told = header.value_or(WorkHeader{});
  const Input taken{
      .document = input, .rev = rev, .life = told.life, .anchor = rev.empty() ? told.anchor : id_of(input)};
  Offer offer = make_offer(taken, std::move(lineage), &actor, delivers);
  std::string_view stop = offer.stopped_by(offer.step.lineage.budgets);
  Step& step = offer.step;
  if (stop.empty() && is_kept_off(place.settings, &actor, step.lineage, delivers, input))
    stop = stop::kBenign;
  // Only for an actor that follows updates does another revision of the same content make a fixed point.
  if (!std::exchange(step.input, std::nullopt)) step.input_rev.clear();
  if (header) attach_work_header(source, *header);

  // A stored document is worked on once, whatever the trace. The rest are requests of their trace.
  std::string identity = delivers || rev.empty() ? step.id : step.claim_id();
  return Request{std::move(step), std::move(input), std::move(source), std::move(identity), stop};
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

}  // namespace starflow
