// The parts of ingest that follow the write. Each takes the batch's items and what became of them.
#pragma once

#include <span>
#include <vector>

#include "pipeline/ingest/outcome.hpp"
#include "pipeline/records/env.hpp"

namespace starflow {

/// What is known of the input that an item was made from.
struct Parentage {
  /// The nearest stored document that the item comes from, if there is one.
  std::string anchor;
  /// For an external actor's output: the count by which it uses up max_documents, if any.
  std::string_view spends;
};
/// One for each item. A step says this about its outputs, and for others the store is asked.
std::vector<Parentage> find_parents(const Env& env, std::span<const Item> items);

/// The traces' visits and the documents' origins.
void record_provenance(const Env& env, std::span<const Item> items, std::span<const Parentage> parents,
                       std::span<const Outcome> outcomes);
/// Offers to actors, and schedules. `work_may_be_stale`: answers expire here, or have been taken back.
void dispatch_written(const Env& env, std::span<const Item> items, std::span<const Parentage> parents,
                      std::span<Outcome> outcomes, bool work_may_be_stale);
/// To outsiders, if the bus has any.
void announce(const Env& env, std::span<const Item> items, std::span<const Outcome> outcomes);

/// Under which actors work on a written item.
Lineage lineage_of(const Env& env, const Item& item, const Outcome& outcome, Topic topic);

}  // namespace starflow
