#include "model/guards.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace starflow {

bool is_budget_stop(std::string_view reason) {
  return reason == stop::kDepth || reason == stop::kHops || reason == stop::kDocuments ||
         reason == stop::kFanout;
}

std::string_view lasting_stop(const Lineage& lineage, std::string_view actor, bool repeatable,
                              const Document& input) {
  const auto& path = lineage.actor_path;
  // The "seed" that starts a path is no actor, even if one has that name.
  const auto first = path.begin() + (!path.empty() && path.front() == "seed" ? 1 : 0);
  if (!repeatable && std::find(first, path.end(), actor) != path.end()) return stop::kCycle;
  return lineage.scope.admits(input) ? "" : stop::kScope;
}

std::string_view distance_stop(const Lineage& lineage, const Budgets& budgets) {
  if (lineage.depth >= budgets.max_depth) return stop::kDepth;
  return lineage.hop >= budgets.max_hops ? stop::kHops : "";
}

std::string budget_breach(const Lineage& lineage, const Budgets& budgets, std::int64_t derived) {
  if (lineage.depth > budgets.max_depth)
    return fmt::format("depth {} is past max_depth {}", lineage.depth, budgets.max_depth);
  if (lineage.hop > budgets.max_hops)
    return fmt::format("hop {} is past max_hops {}", lineage.hop, budgets.max_hops);
  if (derived >= budgets.max_documents)
    return fmt::format("its trace has derived max_documents ({})", budgets.max_documents);
  return {};
}

}  // namespace starflow
