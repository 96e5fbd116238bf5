#include "model/ids.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "pipeline/ingest/onward.hpp"
#include "pipeline/timers/schedules.hpp"

namespace starflow {
namespace {

void offer_item(const Env& env, const Item& item, Outcome& outcome, const Input& input,
                std::vector<Offer>& offers) {
  if (item.expansion == Expansion::never || !is_wanted(env, input)) return;
  const Lineage lineage = lineage_of(env, item, outcome, input.topic);
  outcome.trace_id = lineage.trace_id;
  // A trace goes on through a known document. A root that is sent again starts nothing.
  const bool is_known = input.topic == Topic::created && !outcome.is_new && outcome.fate != Fate::delivered;
  if (is_known && !item.is_derived() && !item.routed && item.expansion == Expansion::usual) return;
  const std::size_t before = offers.size();
  add_offers(env, input, lineage, offers);
  for (Offer& offer : std::span(offers).subspan(before)) {
    offer.from_outside = item.sender != Sender::step;
    if (!offer.from_outside)
      (item.mode == Mode::patch ? outcome.next_by_update : outcome.next).push_back(offer.step.claim_id());
  }
}

}  // namespace

Lineage lineage_of(const Env& env, const Item& item, const Outcome& outcome, Topic topic) {
  if (item.is_derived()) return *item.lineage;
  // Each content that an outside update brings is a root of its own, and so is each life of an id.
  const Document& document = outcome.document(item);
  const std::string occasion = (topic == Topic::updated ? content_hash(document) : "").append(outcome.life);
  if (!item.lineage || topic == Topic::updated)
    return arrival_lineage(document, lineage_in(item.document), env.settings.bounds, occasion);
  Lineage lineage = *item.lineage;
  if (lineage.trace_id == trace_id_for(id_of(document)))
    lineage.trace_id = trace_id_for(id_of(document), occasion);
  return lineage;
}

void dispatch_written(const Env& env, std::span<const Item> items, std::span<const Parentage> parents,
                      std::span<Outcome> outcomes, bool work_may_be_stale) {
  std::vector<Offer> offers;
  offers.reserve(std::min(items.size(), part_size(env.store)));
  std::vector<TargetChange> targets;
  bool repeat = false;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    Outcome& outcome = outcomes[i];
    const bool is_retracted = outcome.fate == Fate::retracted;
    if (outcome.rejected() || item.mode == Mode::event ||
        (is_retracted && !item.is_derived() && !outcome.is_new))
      continue;
    if (offers.size() >= part_size(env.store)) offer_steps(env, std::exchange(offers, {}), repeat);
    repeat = repeat || item.tried_at;
    const Document& document = outcome.document(item);
    const bool unstored = outcome.fate == Fate::delivered;
    Input input{.document = document,
                .rev = outcome.rev,
                .life = outcome.life,
                .anchor = unstored ? parents[i].anchor : id_of(document),
                .addressee = item.addressee,
                .deliver = item.mode != Mode::notice,
                .fresh = outcome.fate == Fate::stored,
                .is_retracted = is_retracted};
    const std::size_t before = offers.size();
    if (outcome.is_new || item.mode != Mode::patch) offer_item(env, item, outcome, input, offers);
    const bool is_given_again = outcome.fate == Fate::duplicate && !item.tried_at &&
                                (item.expansion == Expansion::always || item.sender == Sender::import);
    for (Offer& offer : std::span(offers).subspan(before))
      offer.asks_again = is_given_again && work_may_be_stale;
    if (outcome.is_changed || (unstored && item.mode == Mode::patch)) {
      input.topic = Topic::updated;
      input.deliver = input.fresh = false;
      offer_item(env, item, outcome, input, offers);
    }
    if (outcome.is_in_graph() && is_target(document) && (is_recurring(document) || outcome.is_changed)) {
      targets.push_back({document, lineage_of(env, item, outcome, Topic::created), item.mode == Mode::insert,
                         item.tried_at.has_value(), &outcome.trace_id});
    }
  }
  offer_steps(env, std::move(offers), repeat);
  sync_schedules(env, targets);
}

}  // namespace starflow
