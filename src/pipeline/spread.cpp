#include <set>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/merge.hpp"
#include "model/target.hpp"
#include "pipeline/dead_letter.hpp"
#include "pipeline/dispatch.hpp"
#include "pipeline/ingest.hpp"
#include "pipeline/records.hpp"
#include "pipeline/schedules.hpp"
#include "pipeline/wire.hpp"

namespace starflow {
namespace {

Lineage lineage_of(const Env& env, const Item& item, const Document& current, Topic topic) {
  if (item.lineage && (item.is_derived() || topic == Topic::created)) return *item.lineage;
  // Each content that an outside update brings is a root of its own.
  const std::string occasion = topic == Topic::updated ? content_hash(current) : "";
  return arrival_lineage(current, lineage_in(item.document), env.settings.bounds, occasion);
}

class Announcer {
 public:
  explicit Announcer(const Env& env) : env_(env) {}

  void add(const Item& item, const Outcome& outcome) {
    const Document& document = outcome.document(item);
    if (outcome.is_new) announce(kNewKey, item, outcome, Topic::created);
    if (outcome.is_changed) announce(kUpdatedKey, item, outcome, Topic::updated);
    if (item.from_bus || item.mode == Mode::notice || !item.addressee.empty()) return;
    // What came by HTTP, by a file or from a local actor passes where outsiders listen for it.
    if (item.routed && !actor_of(document).empty()) {
      own(document_message(kRouteKey, actor_of(document), to_json(document))).type = "target";
    } else if (outcome.fate == Fate::delivered) {
      Message& message = own(document_message(item.mode == Mode::patch ? kUpdatedKey : kIngestKey,
                                              dtype_of(document), to_json(document)));
      if (item.lineage) attach_rider(message, {.lineage = item.lineage->to_json(), .anchor = item.anchor});
    }
  }

  void publish() {
    try {
      if (!messages_.empty()) env_.bus.publish(messages_);
    } catch (const TooLarge&) {
      for (const auto& message : messages_) publish_or_bury(message);
    }
  }

 private:
  // Its document is stored and dispatched, so to fail here would only hold its step open for ever.
  void publish_or_bury(const Message& message) const {
    try {
      env_.bus.publish(std::span(&message, 1));
    } catch (const TooLarge& error) {
      bury(env_, {{.reason = std::string(dead::kFailed), .message = error.what(), .source = message}});
    }
  }

  void announce(std::string_view stem, const Item& item, const Outcome& outcome, Topic topic) {
    const Document& document = outcome.document(item);
    if (outcome.merged && !merged_.emplace(outcome.merged.get(), topic).second) return;
    Message& message =
        own(document_message(stem, dtype_of(document), to_json_with_rev(document, outcome.rev)));
    // A worker would otherwise take an update's lineage for the document's, and miss the operator's bounds.
    if (topic == Topic::updated || (!item.is_derived() && env_.settings.bounds != Bounds{})) {
      attach_rider(message, {.lineage = lineage_of(env_, item, document, topic).to_json()});
    }
  }

  Message& own(Message message) {
    mark_as_own(message);
    return messages_.emplace_back(std::move(message));
  }

  const Env& env_;
  std::vector<Message> messages_;
  std::set<std::pair<const Document*, Topic>> merged_;
};

// Local steps and workers say where an unstored document's relations start. For others the store is asked.
std::string anchor_of(const Env& env, const Item& item) {
  if (item.sender != Sender::outside) return item.anchor;
  const std::string own_id(item.mode == Mode::notice && !is_transient(item.document) ? id_of(item.document)
                                                                                     : "");
  for (const std::string& id : {own_id, item.lineage ? item.lineage->parent_id : ""}) {
    if (could_be_id(id) && get_one(env.store, Table::documents, id)) return id;
  }
  return {};
}

class Dispatcher {
 public:
  explicit Dispatcher(const Env& env) : env_(env) {}

  void add(const Item& item, Outcome& outcome) {
    const Document& document = outcome.document(item);
    const bool unstored = outcome.fate == Fate::delivered;
    Sighting sighting{.document = document,
                      .rev = outcome.rev,
                      .anchor = id_of(document),
                      .addressee = item.addressee,
                      .deliver = item.mode != Mode::notice,
                      .fresh = outcome.fate == Fate::stored,
                      .repeat = item.repeat};
    if (outcome.is_new || item.mode != Mode::patch) {
      // A trace goes on through a known document. A root that is sent again starts nothing.
      see(item, outcome, sighting, outcome.is_new || unstored || item.is_derived() || item.routed);
    }
    if (outcome.is_changed || (unstored && item.mode == Mode::patch)) {
      sighting.topic = Topic::updated;
      sighting.deliver = sighting.fresh = false;
      see(item, outcome, sighting, true);
    }
    if (!unstored && is_target(document) && (is_recurring(document) || outcome.is_changed)) {
      const Lineage lineage = lineage_of(env_, item, document, Topic::created);
      targets_.push_back({document, lineage, item.mode == Mode::insert, item.repeat, &outcome.trace_id});
    }
  }

  void finish() {
    offer_steps(env_, std::move(offers_));
    sync_schedules(env_, targets_);
  }

 private:
  void see(const Item& item, Outcome& outcome, Sighting sighting, bool offered) {
    if (!is_wanted(env_, sighting)) return;
    const Lineage lineage = lineage_of(env_, item, sighting.document, sighting.topic);
    outcome.trace_id = lineage.trace_id;
    if (!offered) return;
    const std::string anchor = outcome.fate == Fate::delivered ? anchor_of(env_, item) : std::string();
    if (outcome.fate == Fate::delivered) sighting.anchor = anchor;
    add_offers(env_, sighting, lineage, offers_);
  }

  const Env& env_;
  std::vector<Offer> offers_;
  std::vector<TargetChange> targets_;
};

}  // namespace

void spread(const Env& env, std::span<const Item> items, std::span<Outcome> outcomes) {
  const bool heard = env.bus.shared();
  Announcer announcer(env);
  Dispatcher dispatcher(env);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (outcomes[i].rejected() || items[i].mode == Mode::event) continue;
    if (heard) announcer.add(items[i], outcomes[i]);
    dispatcher.add(items[i], outcomes[i]);
  }
  // Steps first: what an external actor answers must not find its trace without them.
  dispatcher.finish();
  announcer.publish();
}

}  // namespace starflow
