#pragma once

#include <atomic>
#include <mutex>

#include "gates/gate_record.hpp"
#include "ports/clock.hpp"

namespace starflow {

/// Decides whether one actor may work now, by its quotas and pauses, which all processes on a store share.
/// Thread safe. Only `pause` and `refuse_key` never throw Unavailable.
class Gate {
 public:
  /// With a null `store`, it is this process's alone. Its first look at the store lifts a pause for a refused
  /// key.
  Gate(std::string actor, std::vector<Quota> quotas, Store* store, const Clock& clock);

  /// As it was a moment ago at most.
  GateRecord state();
  std::optional<Hold> check();
  /// Unless it gives a hold, one use of the quotas has been stored.
  std::optional<Hold> pay();

  /// For `seconds`, or for a while if the service has not said. Longer once pause follows pause with no
  /// success between, so that a service that never relents does not keep a run going for ever.
  Hold pause(std::string_view message, std::optional<double> seconds);
  /// Until the next hour.
  Hold refuse_key(std::string_view message);
  void note_success() { pauses_in_a_row_.store(0, std::memory_order_relaxed); }

 private:
  // All with the lock held.
  void read();
  void freshen(Millis now);
  bool write(GateRecord changed);
  Hold pause_until(std::string_view reason, std::string_view message, Millis until);

  const std::vector<Quota> quotas_;
  Store* const store_;
  const Clock& clock_;
  std::atomic<std::int64_t> pauses_in_a_row_ = 0;

  std::mutex mutex_;
  GateRecord record_;
  std::optional<Millis> read_at_;
  /// One that the store could not take.
  Hold unstored_pause_;
};

}  // namespace starflow
