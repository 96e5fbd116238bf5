#include <set>

#include "items/wire.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "pipeline/ingest/onward.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "ports/log.hpp"
#include "ports/publishing.hpp"

namespace starflow {
namespace {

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
      if (item.lineage)
        attach_work_header(message, {.lineage = item.lineage->to_json(), .anchor = item.anchor});
    }
  }

  void publish() {
    // Their documents are stored and dispatched, so to wait for one subscriber would only hold up all others.
    std::vector<DeadLetter> letters;
    for (auto& [place, cause, queue_is_full] : publish_what_is_taken(env_.bus, messages_)) {
      letters.push_back({.reason = std::string(queue_is_full ? dead::kUnannounced : dead::kFailed),
                         .message = std::move(cause),
                         .source = std::move(messages_[place])});
    }
    if (letters.empty()) return;
    log::warning(std::to_string(letters.size()) + " announcement(s) are dead letters: " + letters[0].message);
    store_dead_letters(env_, std::move(letters));
  }

 private:
  void announce(std::string_view stem, const Item& item, const Outcome& outcome, Topic topic) {
    const Document& document = outcome.document(item);
    if (outcome.merged && !merged_.emplace(outcome.merged.get(), topic).second) return;
    Message& message =
        own(document_message(stem, dtype_of(document), to_json_with_rev(document, outcome.rev)));
    // A worker would otherwise take an update's lineage for the document's, and miss the operator's bounds.
    if (topic != Topic::updated && outcome.life.empty() && item.expansion != Expansion::never &&
        (item.is_derived() || env_.settings.bounds == Bounds{}))
      return;
    Lineage lineage = lineage_of(env_, item, outcome, topic);
    if (item.expansion == Expansion::never) lineage.budgets.max_depth = 0;
    attach_work_header(message, {.lineage = lineage.to_json(), .life = outcome.life});
  }

  Message& own(Message message) {
    sign_as_own(message);
    return messages_.emplace_back(std::move(message));
  }

  const Env& env_;
  std::vector<Message> messages_;
  std::set<std::pair<const Document*, Topic>> merged_;
};

}  // namespace

void announce(const Env& env, std::span<const Item> items, std::span<const Outcome> outcomes) {
  if (!env.bus.shared()) return;
  Announcer announcer(env);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!outcomes[i].rejected() && outcomes[i].fate != Fate::retracted && items[i].mode != Mode::event)
      announcer.add(items[i], outcomes[i]);
  }
  announcer.publish();
}

}  // namespace starflow
