#pragma once

#include <memory>
#include <string>
#include <vector>

#include "items/item.hpp"

namespace starflow {

/// From `conflict` on, the item is rejected.
enum class Fate {
  undecided,
  stored,
  updated,
  duplicate,
  delivered,
  retracted,
  conflict,
  refused,
  over_budget,
  deleted
};
std::string_view fate_name(Fate fate);

/// What became of an Item.
struct Outcome {
  Fate fate = Fate::undecided;
  /// Why it is a dead letter, and that letter's id.
  std::string message;
  std::string letter_id;
  /// The retraction that keeps it out, if one names it.
  std::string retraction;
  std::string rev;
  /// The stored document, where that is not the item's own.
  std::shared_ptr<const Document> merged;
  /// To be announced as new, or as updated: it is, or an earlier try at this item may have made it so.
  bool is_new = false;
  bool is_changed = false;
  /// It was stored before, and not by the item's trace.
  bool was_known = false;
  /// It was not merged, since the document is no longer at the item's `base_rev`.
  bool is_overtaken = false;
  /// The trace in which actors work on it, if any do.
  std::string trace_id;
  /// See DocumentMark.
  std::string life;
  /// For a step's output: the work that it leads to, as claim ids.
  std::vector<std::string> next, next_by_update;

  bool rejected() const { return fate >= Fate::conflict; }
  bool is_in_graph() const { return !rejected() && fate != Fate::retracted && !rev.empty(); }
  const Document& document(const Item& item) const { return merged ? *merged : item.document; }
};

}  // namespace starflow
