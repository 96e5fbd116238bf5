// What every stage works with. A stage is a plain function of a batch, with no thread of its own. Its writes
// are so ordered that a crash between any two is repaired by running it again on the same batch.
#pragma once

#include "items/registry.hpp"
#include "items/settings.hpp"
#include "ports/bus.hpp"
#include "ports/clock.hpp"
#include "ports/graph_reader.hpp"
#include "ports/records.hpp"

namespace starflow {

/// Hears what the stages do, from any thread. What is done again after an outage is heard again.
class Monitor {
 public:
  virtual ~Monitor() = default;
  /// `fate` is as fate_name gives it.
  virtual void ingested(std::string_view /*fate*/, std::size_t /*count*/) {}
  /// `outcome` is "done", "retry", "failed" or "handed_off".
  virtual void step_ran(std::string_view /*actor*/, std::string_view /*outcome*/, double /*seconds*/) {}
  virtual void stage_ran(std::string_view /*stage*/, double /*seconds*/) {}
  virtual void stopped(std::string_view /*reason*/) {}
  virtual void dead_letter(std::string_view /*reason*/) {}
  virtual void timer_set(Millis /*due*/) {}
  /// A step has work below it to follow.
  virtual void following() {}
  /// A step waits at its actor's gate.
  virtual void waiting() {}
};

struct LastLook;

struct Env {
  Store& store;
  Bus& bus;
  const Clock& clock;
  const Settings& settings;
  const Registry& actors;
  Monitor& monitor;
  GraphReader* graph = nullptr;
  /// See first_retraction.hpp. Null where nothing is kept between calls.
  LastLook* last_look = nullptr;
};

/// Whether a stage can break off between two writes. It must then store first what is needed to finish it,
/// and what it reads is no snapshot.
inline bool needs_write_ahead(const Store& store) { return !store.atomic(); }

/// How many records of a batch a stage works on at a time. Within a transaction a call costs next to nothing,
/// and a small part stays in the processor's cache.
inline std::size_t part_size(const Store& store) { return store.atomic() ? 200 : SIZE_MAX; }

}  // namespace starflow
