// What outlives a server: the store, the broker, the clock, and an all-seeing record of the steps.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "simulation/scheduler.hpp"
#include "support/manual_clock.hpp"
#include "support/memory_bus.hpp"
#include "support/memory_store.hpp"

namespace starflow::sim {

enum class Sabotage { none, ack_before_write, close_before_children };

/// Each happens at one in so many chances; zero is never.
struct Faults {
  std::size_t crash = 0;
  std::size_t lost_reply = 0;
  std::size_t outage = 0;
  /// The server lives on, and works on deliveries that the broker gives to others too.
  std::size_t lost_connection = 0;
  std::size_t duplicate = 0;
};

class World {
 public:
  static constexpr std::size_t kShards = 3;

  World(std::uint64_t seed, Sabotage saboteur, bool narrate)
      : dice(seed), sabotage(saboteur), narrate_(narrate) {}

  /// The only way that a write reaches the store.
  Written land(Table table, const Write& write, const std::string& server);
  void add_shard(std::size_t shard, const std::string& trace, Counts& sums) const;

  /// How often something that may make an ended trace run again has happened to this one.
  std::int64_t restarts(const std::string& trace) { return traces_[trace].restarts; }
  /// From now until its next restart, an open step of this trace is a violation.
  void declare_ended(const std::string& trace);

  void violate(std::string what);
  const std::vector<std::string>& violations() const { return violations_; }
  /// Adds to the story of the run.
  void note(const std::string& server, std::string_view what, std::string_view detail = {});
  /// Equal for two runs with the same story.
  std::size_t fingerprint() const { return fingerprint_; }

  Dice dice;
  Scheduler scheduler{dice};
  ManualClock clock;
  MemoryStore store;
  MemoryBroker broker;
  const Sabotage sabotage;
  Faults faults;
  /// How many more calls the present outage fails.
  int store_outage = 0;
  int bus_outage = 0;

 private:
  struct Watched {
    std::array<Counts, kShards> shards;
    std::int64_t open = 0;
    std::int64_t restarts = 0;
    bool ended = false;
  };

  void count(Table table, std::string_view id, const Document& body);
  void restart(const std::string& trace);

  std::map<std::string, Watched> traces_;
  std::map<std::pair<Table, std::string>, Document> counted_;
  std::vector<std::string> violations_;
  bool narrate_;
  std::size_t fingerprint_ = 0;
};

}  // namespace starflow::sim
