#include "simulation/workload.hpp"

#include <fmt/core.h>

#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"

namespace starflow::sim {
namespace {

std::set<int> some_nodes(Dice& dice, int nodes, std::size_t one_in) {
  std::set<int> chosen;
  for (int node = 0; node < nodes; ++node) {
    if (dice.one_in(one_in)) chosen.insert(node);
  }
  return chosen;
}

Walker random_walker(Dice& dice, int nodes, std::string name) {
  Walker walker{.name = std::move(name),
                .repeatable = !dice.one_in(3),
                .flaky = some_nodes(dice, nodes, dice.pick<std::size_t>({0, 4})),
                .broken = some_nodes(dice, nodes, dice.pick<std::size_t>({0, 0, 0, 6}))};
  const auto indirect_one_in = dice.pick<std::size_t>({0, 3});
  for (int from = 0; from < nodes; ++from) {
    for (int left = dice.between(0, 2); left > 0; --left) {
      // Steps to the next node make the long paths, and the others cut across them.
      Edge edge{.to = dice.one_in(2) ? (from + 1) % nodes : dice.between(0, nodes - 1)};
      if (dice.one_in(indirect_one_in)) edge.way = static_cast<Edge::Way>(dice.between(1, 4));
      walker.edges[from].push_back(edge);
    }
  }
  return walker;
}

int node_of(const Document& document) { return static_cast<int>(integer_at(document, "n")); }

void emit_node(Context& step, int node) {
  step.emit({{"dtype", "node"}, {"n", node}}, {.key = std::to_string(node)});
}

void walk(const Walker& walker, Context& step) {
  const int from = node_of(step.input());
  if (walker.broken.contains(from)) throw Failure::permanent("broken");
  if (!walker.edges.contains(from)) return;
  for (const Edge& edge : walker.edges.at(from)) {
    if (edge.way == Edge::Way::keyed) {
      emit_node(step, edge.to);
    } else if (edge.way == Edge::Way::hint) {
      step.emit({{"dtype", "hint"}, {"transient", true}, {"n", edge.to}});
    } else {
      step.target({{"_id", edge_target_id(walker, from, edge)},
                   {"actor", edge.way == Edge::Way::remote ? "remote" : "probe"},
                   {"delay", edge.way == Edge::Way::delayed_target ? 2 : 0},
                   {"n", edge.to}});
    }
  }
}

}  // namespace

std::string node_id(int node) { return keyed_id("node", "sim", std::to_string(node)); }

std::string edge_target_id(const Walker& walker, int from, const Edge& edge) {
  return fmt::format("{}:{}:{}:{}:{}", edge.way == Edge::Way::remote ? "remote" : "probe", walker.name, from,
                     edge.to, static_cast<int>(edge.way));
}

Document Root::to_document() const {
  Document document{
      {"_id", id}, {"dtype", is_request() ? "target" : "node"}, {"dataset", "sim"}, {"n", node}};
  if (is_request()) document["actor"] = "probe";
  if (kind == Kind::transient) document["transient"] = true;
  if (kind == Kind::recurring) {
    document["recurring"] = true;
    document["delay"] = kRecurringEvery / 1000;
  }
  set_lineage(document, to_object(budgets));
  return document;
}

Workload::Workload(Dice& dice) : nodes(dice.between(3, 7)) {
  for (int left = dice.pick<int>({1, 2, 2, 3}); left > 0; --left)
    walkers.push_back(random_walker(dice, nodes, fmt::format("walker{}", left)));
  marked = some_nodes(dice, nodes, dice.pick<std::size_t>({0, 3}));
  rolled = some_nodes(dice, nodes, dice.pick<std::size_t>({0, 4}));
  if (dice.one_in(4)) doomed = dice.between(0, nodes - 1);
  patches = dice.pick<int>({0, 0, 3});
  for (int left = dice.between(1, 4); left > 0; --left) {
    Root root{.id = fmt::format("root{}", left),
              .node = dice.between(0, nodes - 1),
              .budgets = {.max_depth = dice.between(1, 5)}};
    if (dice.one_in(3)) root.kind = static_cast<Root::Kind>(dice.between(1, 3));
    if (root.kind != Root::Kind::recurring) {
      if (dice.one_in(8)) root.budgets.max_documents = dice.between(1, 4);
      if (dice.one_in(12)) root.budgets.max_fanout = 1;
    }
    roots.push_back(std::move(root));
  }
}

Root Workload::doomed_root() const {
  return {.id = node_id(doomed), .node = doomed, .budgets = {.max_depth = 3}};
}

Registry make_actors(const Workload& workload, Dice& dice, std::vector<Run>& runs) {
  Registry actors;
  const auto add = [&](ActorDefinition actor, std::function<void(Context&)> work) {
    actor.create = from_function([&runs, name = actor.name, work = std::move(work)](Context& step) {
      work(step);
      runs.push_back({name, std::string(id_of(step.input())), std::string(step.step())});
    });
    actors.add(std::move(actor));
  };
  const auto among = [](const std::set<int>& nodes) {
    return [&nodes](const Document& node) { return nodes.contains(node_of(node)); };
  };

  for (const Walker& walker : workload.walkers) {
    const auto failures = std::make_shared<std::map<int, int>>();
    add({.name = walker.name, .on = {"new.node"}, .repeatable = walker.repeatable},
        [&walker, failures](Context& step) {
          walk(walker, step);
          const int node = node_of(step.input());
          if (!walker.flaky.contains(node)) return;
          if (++(*failures)[node] <= 2) throw Failure::retryable("flaky");
          if ((*failures)[node] == 3) throw RetryAfter("busy", std::chrono::seconds(1));
        });
  }
  const auto find_node = [](Context& step) { emit_node(step, node_of(step.input())); };
  add({.name = "relay", .on = {"new.hint"}, .repeatable = true}, find_node);
  add({.name = "probe", .repeatable = true}, find_node);

  add({.name = "marker", .on = {"new.node"}, .where = among(workload.marked)}, [](Context& step) {
    if (!is_transient(step.input())) step.update({{"marked", true}});
  });
  add({.name = "auditor", .on = {"updated.node"}}, [](Context& step) {
    step.emit({{"dtype", "note"}}, {.key = std::string(id_of(step.input()))});
  });

  add({.name = "roller", .on = {"new.node"}, .where = among(workload.rolled)}, [&dice](Context& step) {
    step.emit({{"dtype", "roll"}, {"of", id_of(step.input())}, {"value", dice.below(1'000'000'000)}});
  });
  add({.name = "echo", .on = {"new.roll"}}, [](Context& step) {
    step.emit({{"dtype", "roll"}, {"of", "roll of " + std::string(text(step.input(), "of"))}});
  });
  return actors;
}

}  // namespace starflow::sim
