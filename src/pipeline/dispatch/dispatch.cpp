#include "pipeline/dispatch/dispatch.hpp"

#include "items/discretion.hpp"
#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"

namespace starflow {
namespace {

bool is_delivered(const Input& input) {
  const Document& target = input.document;
  return input.deliver && is_target(target) && !actor_of(target).empty() && !is_recurring(target);
}

std::vector<const LocalActor*> takers_of(const Env& env, const Input& input) {
  if (!input.addressee.empty()) {
    const auto* actor = env.actors.find(input.addressee);
    return actor == nullptr ? std::vector<const LocalActor*>() : std::vector{actor};
  }
  auto actors = env.actors.subscribers(input.topic, input.document);
  // A target's own actor gets it from the router, on time.
  if (is_target(input.document)) std::erase(actors, env.actors.find(actor_of(input.document)));
  return actors;
}

}  // namespace

bool is_wanted(const Env& env, const Input& input) {
  return is_delivered(input) || !takers_of(env, input).empty();
}

Lineage narrowed_for_target(Lineage lineage, const Document& target) {
  lineage.scope = lineage.scope.narrowed_by(own_scope_of(target));
  return lineage;
}

std::string_view scope_stop(const LocalActor* actor, const Scope& scope, const Document& input) {
  return scope.admits(input) ? contact_stop(actor, scope) : stop::kScope;
}

Offer make_offer(const Input& input, Lineage lineage, const LocalActor* actor, bool delivers) {
  const Document& document = input.document;
  const bool by_content = is_transient(document) ||
                          (!delivers && subscribes(*actor, topic_key(Topic::updated, dtype_of(document))));
  Offer offer{.on_update = input.topic == Topic::updated, .fresh = input.fresh};
  if (lineage.is_root() && (delivers || offer.on_update))
    offer.trace_origin = delivers ? origin::kTarget : origin::kUpdate;
  if (!input.fresh) {
    const std::string_view told = string_at(lineage_in(document), "trace_id");
    offer.likely_owner = told.empty() ? trace_id_for(id_of(document), input.life) : told;
  }
  Step& step = offer.step;
  step.actor = actor == nullptr ? actor_of(document) : actor->name;
  step.input_id = id_of(document);
  step.id = step_id(lineage.trace_id, step.actor, step.input_id,
                    (by_content ? content_hash(document) : "").append(input.life));
  step.lineage = delivers ? narrowed_for_target(std::move(lineage), document) : std::move(lineage);
  step.anchor = input.anchor;
  step.input_rev = input.rev;
  step.input_life = input.life;
  step.input_bytes = footprint(document);
  step.delivers = delivers;
  if (delivers) step.due = not_before(document);
  // Only an external actor knows whether it is repeatable. The depth still bounds it.
  step.repeatable = actor == nullptr || actor->repeatable;
  if (by_content || input.rev.empty()) step.input.emplace(document, json::storage_ptr());
  if (by_content && !input.rev.empty()) step.input->emplace("_rev", input.rev);
  offer.stop = scope_stop(actor, step.lineage.scope, document);
  if (input.is_retracted && offer.stop.empty()) offer.stop = stop::kRetracted, step.awaits = step.input_id;
  return offer;
}

void add_offers(const Env& env, const Input& input, const Lineage& lineage, std::vector<Offer>& offers) {
  if (is_delivered(input)) {
    offers.push_back(make_offer(input, lineage, env.actors.find(actor_of(input.document)), true));
    if (const Millis delay = delay_of(input.document); delay > 0)
      offers.back().step.due = std::max(offers.back().step.due, env.clock.now() + delay);
  }
  for (const auto* actor : takers_of(env, input)) offers.push_back(make_offer(input, lineage, actor, false));
}

}  // namespace starflow
