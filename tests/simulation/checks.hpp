// What must hold whenever the world has come to rest.
#pragma once

#include "pipeline/traces/status.hpp"
#include "simulation/expansion.hpp"
#include "simulation/retracted.hpp"
#include "simulation/world.hpp"

namespace starflow::sim {

/// Of the letters of steps that were running alone when their server died.
bool is_crash_letter(const Record& letter);

/// Listens on the broker as an outside subscriber and as the external actor. Reports to the world.
class Checks {
 public:
  Checks(World& world, const Workload& workload);

  /// The graph, its announcements and origins, and that no step is left open.
  void at_rest(const Retracted* retracted);
  /// Once the doomed node has been posted anew and the world is at rest.
  void enriched_anew(const std::vector<Run>& runs_since);
  /// For a reading that began when the operator had acted on the trace so many times.
  void observed(const Root& root, const TraceStatus& status, std::int64_t acts);
  /// For a world with no crash or outage.
  void ran_once(const std::vector<Run>& runs);
  void requests_ran(const std::vector<Run>& runs);

  /// From the first replay on, a trace may have ended below a step that has failed no longer.
  bool replaying = false;

 private:
  std::vector<Record> all_of(Table table);
  std::vector<Document> hear(const std::string& queue);
  Facts stored_facts(const std::vector<Record>& documents);
  void compare_graph(const Facts& stored);
  void check_announced(const std::vector<Record>& documents, bool with_updates);
  void check_origins(const std::vector<Record>& documents);
  void check_rolls(const std::vector<Record>& documents);

  World& world_;
  const Workload& workload_;
  MemoryBus outside_;
  const std::string doomed_ = workload_.doomed < 0 ? "" : node_id(workload_.doomed);
  /// By trace: the end that was read, and how often the operator had acted by then.
  std::map<std::string, std::pair<TraceState, std::int64_t>> ends_;
  Facts handed_off_;
  std::set<std::string> announced_;
  std::set<std::string> announced_contents_;
};

}  // namespace starflow::sim
