#include "model/guards.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace starflow {

bool is_budget_stop(std::string_view reason) {
  return reason == stop::kDepth || reason == stop::kHops || reason == stop::kDocuments ||
         reason == stop::kFanout;
}

std::span<const std::string> actors_passed(const Lineage& lineage) {
  const auto& path = lineage.actor_path;
  // The "seed" that starts a path is no actor, even if one has that name.
  return std::span(path).subspan(!path.empty() && path.front() == "seed" ? 1 : 0);
}

std::string_view guard_stop(const Lineage& lineage, const Budgets& budgets, std::string_view actor,
                            bool repeatable, std::string_view barred) {
  if (!repeatable && std::ranges::count(actors_passed(lineage), actor) > 0) return stop::kCycle;
  if (!barred.empty()) return barred;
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
