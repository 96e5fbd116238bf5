// What must hold whenever the world has come to rest.
#pragma once

#include "simulation/expansion.hpp"
#include "simulation/world.hpp"

namespace starflow::sim {

/// Listens on the broker as an outside subscriber and as the external actor. Reports to the world.
class Checks {
 public:
  Checks(World& world, const Workload& workload);

  /// The graph, its announcements, and that no step is left open.
  void at_rest();
  /// Holds only if no fault was injected, and no step was cancelled or cut by max_fanout.
  void ran_once(const std::vector<Run>& runs);
  void requests_ran(const std::vector<Run>& runs);

 private:
  std::vector<Record> all_of(Table table);
  std::vector<Document> hear(const std::string& queue);
  Facts stored_facts(const std::vector<Record>& documents);
  void compare_graph(const Facts& stored);
  void check_announced(const std::vector<Record>& documents);
  void check_rolls(const std::vector<Record>& documents);

  World& world_;
  const Workload& workload_;
  MemoryBus outside_;
  Facts handed_off_;
  std::set<std::string> announced_;
  std::set<std::string> announced_contents_;
};

}  // namespace starflow::sim
