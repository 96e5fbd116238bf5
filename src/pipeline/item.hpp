#pragma once

#include <memory>
#include <string>

#include "model/lineage.hpp"
#include "ports/bus.hpp"

namespace starflow {

enum class Mode {
  /// A new document: what is stored under its id stays.
  insert,
  /// An entity that may be known: its new values are merged.
  keyed,
  patch,
  event,
  /// Someone's own announcement: only for subscribers.
  notice,
};

enum class Sender {
  outside,
  /// An external actor that Starflow's runtime hosts.
  worker,
  /// A local actor, whose step keeps the counts.
  step,
};

/// One valid document on its way in. It has its "_id".
struct Item {
  Mode mode = Mode::insert;
  Sender sender = Sender::outside;
  Document document;
  /// The lineage that travels with the work. Null for a plain root, which seldom needs one.
  std::shared_ptr<const Lineage> lineage;
  /// For what is not stored: its nearest stored ancestor, if it has one.
  std::string anchor;
  /// The one actor that it is told to.
  std::string addressee;
  /// A target sent to the router, which delivers it even if it is stored already.
  bool routed = false;
  /// Outsiders who listen on its key have heard it already.
  bool from_bus = false;
  /// An earlier try may have written it, and died before announcing it.
  bool repeat = false;
  /// As it came, for a dead letter. Empty if it was made here.
  Message source;

  /// Whether it is part of a trace that began elsewhere.
  bool is_derived() const { return lineage && !lineage->is_root(); }
};

}  // namespace starflow
