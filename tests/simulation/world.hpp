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
  std::size_t lost_ticket = 0;
  /// Of turns. The clock jumps past every period after which work is taken to be abandoned.
  std::size_t stall = 0;

  /// With neither, an actor must run once.
  bool has_crash_or_outage() const { return crash + lost_reply + outage + lost_connection > 0; }
};

class World {
 public:
  static constexpr std::size_t kShards = 3;

  World(std::uint64_t seed, Sabotage saboteur, bool narrate)
      : dice(seed), sabotage(saboteur), narrate_(narrate) {}

  /// The only way that a write reaches the store.
  Written land(Table table, const Write& write, const std::string& server);
  void add_shard(std::size_t shard, const std::string& trace, Counts& sums) const;

  /// How often an operator has acted on the trace, which may make it run again.
  std::int64_t acts_on(const std::string& trace) { return traces_[trace].acts; }
  /// How many runs of this work a cancel has thrown away, or max_fanout has cut.
  std::int64_t runs_wasted(const std::string& claim_id) { return wasted_[claim_id]; }
  /// Grows with each write and message.
  std::size_t happenings() const { return happenings_; }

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
    std::int64_t acts = 0;
  };

  void count(Table table, std::string_view id, const Document& body);

  std::map<std::string, Watched> traces_;
  std::map<std::pair<Table, std::string>, Document> counted_;
  std::vector<std::string> violations_;
  std::map<std::string, std::int64_t> wasted_;
  std::size_t happenings_ = 0;
  bool narrate_;
  std::size_t fingerprint_ = 0;
};

}  // namespace starflow::sim
