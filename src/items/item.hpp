#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "model/envelope.hpp"
#include "model/lineage.hpp"
#include "model/time.hpp"
#include "ports/bus.hpp"
#include "ports/store.hpp"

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
  /// A bare value: what is stored under its id stays, and is no conflict.
  ensure,
};

enum class Sender {
  outside,
  /// An external actor that Starflow's runtime hosts.
  worker,
  /// A local actor, whose step keeps the counts.
  step,
  /// An import, whose indicators each start a branch of its trace.
  import,
};

/// When local actors get a document.
enum class Expansion {
  /// A root that is stored already starts nothing.
  usual,
  always,
  never,
};

/// One valid document on its way in. It has its "_id".
struct Item {
  Mode mode = Mode::insert;
  Sender sender = Sender::outside;
  Document document;
  /// The lineage that travels with the work. Null for a plain root, which seldom needs one.
  std::shared_ptr<const Lineage> lineage;
  /// The nearest stored document that it comes from, if its sender knows one.
  std::string anchor;
  /// The one actor that it is told to.
  std::string addressee;
  /// A target sent to the router, which delivers it even if it is stored already.
  bool routed = false;
  Expansion expansion = Expansion::usual;
  /// Outsiders who listen on its key have heard it already.
  bool from_bus = false;
  /// Set if an earlier try may have written it, and died before announcing it: when that try began, or zero.
  std::optional<Millis> tried_at;
  /// In an intent, for what is merged: the revision that was stored before it. It is not merged into a later
  /// one.
  std::optional<std::string> base_rev;
  /// The name of the API key that it was sent with.
  std::string key_name;
  /// As it came, for a dead letter. Empty if it was made here.
  Message source;
  /// See `prepare`.
  std::string prepared;

  /// The operator's own key has this name. Who first stored a document is noted only for the others.
  static constexpr std::string_view kOperatorsKey = "STARFLOW_API_KEY";

  /// Whether it is part of a trace that began elsewhere.
  bool is_derived() const { return lineage && !lineage->is_root(); }
  bool is_external_output() const {
    return (sender == Sender::outside || sender == Sender::worker) && is_derived();
  }
  /// An actor's word about a document that it was shown. That must not bring back one that has been deleted.
  bool is_about_input() const {
    return is_derived() && (mode == Mode::patch || lineage->parent_id == id_of(document));
  }
  /// Without the bytes of its source.
  Document to_json() const;
  static Item from_json(Document body);
};

/// Does ahead what can be done of inserting the document, which must not change after that.
void prepare(Preparer preparer, Item& item);
/// How many of the first items can be ingested together, given the size of the documents that they patch.
std::size_t count_fitting(Store& store, std::span<const Item> items);

}  // namespace starflow
