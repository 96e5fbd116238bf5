// A random graph, the actors that walk it, and the roots that start them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pipeline/records/env.hpp"
#include "simulation/dice.hpp"

namespace starflow::sim {

/// How a walker leads from one node to another.
struct Edge {
  enum class Way {
    keyed,
    /// By a transient, which the actor "relay" turns into the node.
    hint,
    /// By a target for the actor "probe", which emits the node.
    target,
    delayed_target,
    /// By a target for an external actor, which never answers.
    remote,
  };
  Way way = Way::keyed;
  int to = 0;
};

/// An actor on every node.
struct Walker {
  std::string name;
  bool repeatable = true;
  std::map<int, std::vector<Edge>> edges;
  /// The nodes on which it fails twice, and those on which it fails for good.
  std::set<int> flaky;
  std::set<int> broken;
};

struct Root {
  enum class Kind { document, transient, target, recurring };
  std::string id;
  Kind kind = Kind::document;
  int node = 0;
  /// As the operator has left them so far.
  Budgets budgets;
  bool cancelled = false;

  bool is_request() const { return kind == Kind::target || kind == Kind::recurring; }
  /// Whether nothing but its depth holds it back, so that what it finds is certain.
  bool is_unhindered() const { return !cancelled && budgets == Budgets{.max_depth = budgets.max_depth}; }
  Document to_document() const;
};

inline constexpr Millis kRecurringEvery = 86'400'000;

struct Workload {
  explicit Workload(Dice& dice);

  int nodes;
  std::vector<Walker> walkers;
  std::vector<Root> roots;
  /// "marker" updates these nodes, and "auditor" follows the updates with a note.
  std::set<int> marked;
  /// "roller" gives these nodes a roll that is different each time. "echo" takes rolls and makes one more,
  /// which only the cycle guard keeps it from taking too.
  std::set<int> rolled;
  /// How many patches outsiders send to one document, each with a field of its own.
  int patches = 0;
  /// A node that a user deletes while the work goes on, and at the end posts anew. Negative for none.
  int doomed = -1;

  /// That node as a root.
  Root doomed_root() const;
};

std::string node_id(int node);
std::string edge_target_id(const Walker& walker, int from, const Edge& edge);

struct Run {
  std::string actor;
  std::string input;
  std::string step;
};

/// The actors add each invocation that ends well to `runs`. All three arguments must outlive them.
Registry make_actors(const Workload& workload, Dice& dice, std::vector<Run>& runs);

}  // namespace starflow::sim
