// From a document to offers: who subscribes to it, and whom it targets.
#pragma once

#include <vector>

#include "pipeline/offers.hpp"

namespace starflow {

/// A document that a trace has come to.
struct Sighting {
  const Document& document;
  /// Empty if it is not stored.
  std::string_view rev;
  Topic topic = Topic::created;
  /// Where its relations start: itself, or else its nearest stored ancestor.
  std::string_view anchor;
  /// If set, this actor alone gets it.
  std::string_view addressee;
  /// A one-shot target is delivered to its actor, beside being offered to subscribers.
  bool deliver = false;
  bool fresh = false;
  bool repeat = false;
};

/// Whether any actor would get it, which is far cheaper to learn than its lineage.
bool is_wanted(const Env& env, const Sighting& sighting);
void add_offers(const Env& env, const Sighting& sighting, const Lineage& lineage, std::vector<Offer>& offers);

/// The offer of a target to the actor that it names, local or not.
Offer delivery_offer(const Env& env, const Sighting& target, const Lineage& lineage);

}  // namespace starflow
