#include "pipeline/dispatch.hpp"

#include "model/envelope.hpp"
#include "model/guards.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"

namespace starflow {
namespace {

bool is_delivered(const Sighting& sighting) {
  const Document& target = sighting.document;
  return sighting.deliver && is_target(target) && !actor_of(target).empty() && !is_recurring(target);
}

Offer make_offer(const Sighting& sighting, Lineage lineage, std::string_view actor, bool repeatable,
                 bool follows_updates) {
  const Document& document = sighting.document;
  const bool by_content = follows_updates || is_transient(document);
  Offer offer{.lasting = lasting_stop(lineage, actor, repeatable, document),
              .on_update = sighting.topic == Topic::updated,
              .fresh = sighting.fresh,
              .repeat = sighting.repeat};
  if (lineage.is_root() && offer.on_update) offer.trace_origin = origin::kUpdate;
  Step& step = offer.step;
  step.id = step_id(lineage.trace_id, actor, id_of(document), by_content ? content_hash(document) : "");
  step.actor = actor;
  step.input_id = id_of(document);
  step.lineage = std::move(lineage);
  step.anchor = sighting.anchor;
  step.input_bytes = footprint(document);
  if (follows_updates) step.input_rev = sighting.rev;
  if ((by_content || sighting.rev.empty()) && offer.lasting.empty()) {
    step.input = document;
    if (!sighting.rev.empty()) step.input->emplace("_rev", sighting.rev);
  }
  return offer;
}

std::vector<const ActorDefinition*> takers_of(const Env& env, const Sighting& sighting) {
  if (!sighting.addressee.empty()) {
    const auto* actor = env.actors.find(sighting.addressee);
    return actor == nullptr ? std::vector<const ActorDefinition*>() : std::vector{actor};
  }
  auto actors = env.actors.subscribers(sighting.topic, sighting.document);
  // A target's own actor gets it from the router, on time.
  if (is_target(sighting.document)) std::erase(actors, env.actors.find(actor_of(sighting.document)));
  return actors;
}

}  // namespace

bool is_wanted(const Env& env, const Sighting& sighting) {
  return is_delivered(sighting) || !takers_of(env, sighting).empty();
}

Offer delivery_offer(const Env& env, const Sighting& target, const Lineage& lineage) {
  Lineage narrowed = lineage;
  narrowed.scope = lineage.scope.narrowed_by(Scope::from_json(object_at(target.document, "scope")));
  const std::string_view actor = actor_of(target.document);
  const auto* local = env.actors.find(actor);
  // Only an external actor knows whether it is repeatable. The depth still bounds it.
  Offer offer = make_offer(target, std::move(narrowed), actor, local == nullptr || local->repeatable, false);
  offer.step.delivers = true;
  if (lineage.is_root()) offer.trace_origin = origin::kTarget;
  return offer;
}

void add_offers(const Env& env, const Sighting& sighting, const Lineage& lineage,
                std::vector<Offer>& offers) {
  if (is_delivered(sighting)) {
    offers.push_back(delivery_offer(env, sighting, lineage));
    if (const Millis delay = delay_of(sighting.document); delay > 0)
      offers.back().step.due = env.clock.now() + delay;
  }
  for (const auto* actor : takers_of(env, sighting)) {
    const bool follows_updates = subscribes(*actor, topic_key(Topic::updated, dtype_of(sighting.document)));
    offers.push_back(make_offer(sighting, lineage, actor->name, actor->repeatable, follows_updates));
  }
}

}  // namespace starflow
