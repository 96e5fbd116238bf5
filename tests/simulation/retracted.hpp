// The retractions of a simulated user, and the graph that they must leave.
#pragma once

#include "simulation/expansion.hpp"
#include "simulation/world.hpp"

namespace starflow::sim {

class Retracted {
 public:
  using Action = std::function<void(const Env&)>;

  /// Changes the workload so that no guard binds.
  explicit Retracted(Workload& workload);

  // Each gives a call that may be repeated after a crash. A repeat leaves what was begun to the servers.
  Action name(const std::string& retraction, int node);
  Action take_back_trace(const std::string& retraction, const Root& root);
  Action take_back_actor(const std::string& retraction, const Walker& walker);
  Action restore(const std::string& retraction);

  std::vector<std::string> in_force() const;
  /// With the graph of a fresh run in which those values were never emitted, and that root or actor is
  /// missing.
  void compare(Facts stored, World& world) const;

 private:
  const Workload& workload_;
  /// By retraction.
  std::map<std::string, std::string> named_, roots_, actors_;
};

}  // namespace starflow::sim
