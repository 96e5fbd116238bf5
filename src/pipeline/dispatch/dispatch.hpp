// From a document to offers: who subscribes to it, and whom it targets.
#pragma once

#include <vector>

#include "pipeline/dispatch/offers.hpp"

namespace starflow {

/// A document that a trace has come to.
struct Input {
  const Document& document;
  /// Empty if it is not stored.
  std::string_view rev;
  std::string_view life;
  Topic topic = Topic::created;
  /// Where its relations start: itself, or else its nearest stored ancestor.
  std::string_view anchor;
  /// If set, this actor alone gets it.
  std::string_view addressee;
  /// A one-shot target is delivered to its actor, beside being offered to subscribers.
  bool deliver = false;
  /// It has just been stored, by this trace.
  bool fresh = false;
  /// It is on the shelf, so its steps wait for it to be restored.
  bool is_retracted = false;
};

/// Whether any actor would get it, which is far cheaper to learn than its lineage.
bool is_wanted(const Env& env, const Input& input);
void add_offers(const Env& env, const Input& input, const Lineage& lineage, std::vector<Offer>& offers);

/// The offer to one actor, the same in a server, a worker and a dry run. `actor` is null for a target's actor
/// that is not local. `delivers`: the actor gets it as its target, and not as a subscriber.
Offer make_offer(const Input& input, Lineage lineage, const LocalActor* actor, bool delivers);
/// Empty if the scope lets the actor have it.
std::string_view scope_stop(const LocalActor* actor, const Scope& scope, const Document& input);
/// The lineage under which a target's own actor works on it.
Lineage narrowed_for_target(Lineage lineage, const Document& target);

}  // namespace starflow
