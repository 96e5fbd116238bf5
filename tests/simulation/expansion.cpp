#include "simulation/expansion.hpp"

#include <deque>

namespace starflow::sim {
namespace {

struct Visit {
  enum class Kind { node, hint, probe, remote, roll };
  Kind kind;
  std::string id;
  /// Where its relations start; empty if nowhere.
  std::string anchor;
  int node = 0;
  std::int64_t depth = 0;
  /// The walkers that have run on the way here, and may not again.
  std::set<std::string> barred;
};

class Search {
 public:
  Search(const Workload& workload, const std::set<std::string>& without)
      : workload_(workload), without_(without) {}

  Expansion run(const Root& root) {
    const bool stored = root.kind != Root::Kind::transient;
    if (stored) found_.facts.insert(root.id);
    queue_.push_back({root.is_request() ? Visit::Kind::probe : Visit::Kind::node, root.id,
                      stored ? root.id : "", root.node});
    std::set<std::pair<std::string, std::set<std::string>>> seen;
    for (; !queue_.empty(); queue_.pop_front()) {
      const Visit& visit = queue_.front();
      if (visit.depth < root.budgets.max_depth && seen.emplace(visit.id, visit.barred).second)
        expand_one(visit);
    }
    return std::move(found_);
  }

 private:
  static void derive(Facts& facts, const Visit& from, const std::string& id) {
    facts.insert(id);
    if (!from.anchor.empty() && from.anchor != id) facts.insert(from.anchor + " -> " + id);
  }

  void reach(const Visit& from, Visit::Kind kind, const std::string& id, int node) {
    if (without_.contains(id)) return;
    derive(found_.facts, from, id);
    queue_.push_back({kind, id, id, node, from.depth + 1, from.barred});
  }

  void expand_one(const Visit& visit) {
    if (visit.kind == Visit::Kind::node) {
      expand_node(visit);
    } else if (visit.kind == Visit::Kind::remote) {
      found_.facts.insert(visit.id + " is handed off");
    } else if (visit.kind == Visit::Kind::roll) {
      derive(found_.facts, visit, "roll of " + visit.id);
    } else {
      reach(visit, Visit::Kind::node, node_id(visit.node), visit.node);
    }
  }

  void expand_node(const Visit& visit) {
    if (workload_.marked.contains(visit.node) && !visit.anchor.empty()) {
      found_.facts.insert(visit.id + " is marked");
      derive(found_.audits, visit, "note:sim:" + visit.id);
    }
    if (workload_.rolled.contains(visit.node)) reach(visit, Visit::Kind::roll, "roll of " + visit.id, 0);
    for (const Walker& walker : workload_.walkers) {
      if (visit.barred.contains(walker.name)) continue;
      if (walker.broken.contains(visit.node)) {
        found_.facts.insert(walker.name + " failed on " + visit.id);
        continue;
      }
      found_.walks.emplace(walker.name, visit.id);
      if (!walker.edges.contains(visit.node)) continue;
      Visit onward = visit;
      if (!walker.repeatable) onward.barred.insert(walker.name);
      for (const Edge& edge : walker.edges.at(visit.node)) follow(onward, walker, edge);
    }
  }

  void follow(const Visit& from, const Walker& walker, const Edge& edge) {
    if (edge.way == Edge::Way::keyed) {
      reach(from, Visit::Kind::node, node_id(edge.to), edge.to);
    } else if (edge.way == Edge::Way::hint) {
      queue_.push_back({Visit::Kind::hint, from.id + " hints at " + node_id(edge.to), from.anchor, edge.to,
                        from.depth + 1, from.barred});
    } else {
      reach(from, edge.way == Edge::Way::remote ? Visit::Kind::remote : Visit::Kind::probe,
            edge_target_id(walker, from.node, edge), edge.to);
    }
  }

  const Workload& workload_;
  const std::set<std::string>& without_;
  std::deque<Visit> queue_;
  Expansion found_;
};

}  // namespace

Expansion expand(const Workload& workload, const Root& root, const std::set<std::string>& without) {
  return Search(workload, without).run(root);
}

}  // namespace starflow::sim
