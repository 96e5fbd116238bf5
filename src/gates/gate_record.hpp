// What all processes know of one actor's quotas and pause. No I/O but `load_gates`.
#pragma once

#include <vector>

#include "model/quota.hpp"
#include "ports/hold.hpp"
#include "ports/store.hpp"

namespace starflow {

struct GateRecord {
  std::string actor;
  std::string rev;
  /// As the last process that ran the actor had them, for those that do not.
  std::vector<Quota> quotas;
  /// In the latest period of each length, so that a quota that is changed starts from what has been used.
  struct Use {
    Millis start = 0;
    std::int64_t count = 0;
  };
  std::array<Use, kPeriodNames.size()> uses;
  Hold pause;

  std::int64_t used(Period period, Millis now) const;
  /// How many more times it may be charged now.
  std::int64_t room(Millis now) const;
  /// The one that lasts longest.
  std::optional<Hold> hold(Millis now) const;
  void charge(Millis now);

  Record to_record() const;
};

/// One for each actor.
std::vector<GateRecord> load_gates(Store& store, const std::vector<std::string>& actors);

/// "reason", "message" and "until", for users.
Document describe_hold(const Hold& hold);

}  // namespace starflow
