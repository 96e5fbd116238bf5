#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "model/time.hpp"

namespace starflow {

/// The kinds of reason for which work does not move.
namespace stall {
inline constexpr std::string_view kOutage = "outage";
inline constexpr std::string_view kError = "error";
inline constexpr std::string_view kQueue = "queue";
inline constexpr std::string_view kNoActor = "no_actor";
inline constexpr std::string_view kGate = "quota_or_pause";
inline constexpr std::string_view kOverdue = "overdue";
}  // namespace stall

struct Stall {
  /// A queue or a chore.
  std::string what;
  std::string_view cause;
  std::string why;
  Millis lasted = 0;
};

/// What is held up in this process's sight. A hindrance that has lasted `after` is a stall, and is logged.
/// Thread safe.
class Stalls {
 public:
  using Instant = std::chrono::steady_clock::time_point;
  /// Tells apart those who report on the same thing.
  using Reporter = const void*;

  explicit Stalls(Millis after) : after_(after) {}

  /// Adds a hindrance, or gives the latest reason for one. `lasted` counts only for a new one.
  void note(Reporter reporter, const Stall& hindrance);
  void clear(Reporter reporter, std::string_view what);
  /// Notes these, and clears the reporter's others.
  void replace(Reporter reporter, const std::vector<Stall>& hindrances);

  /// The longest for each thing.
  std::vector<Stall> current();

 private:
  struct Entry {
    Stall stall;
    Instant since;
    bool logged = false;
  };
  using Entries = std::map<std::pair<std::string, Reporter>, Entry>;

  bool is_stall(Entry& entry) const;
  Entries::iterator end(Entries::iterator entry);

  const Millis after_;
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace starflow
