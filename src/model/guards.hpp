// The rules that end a recursion.
#pragma once

#include <string>
#include <string_view>

#include "model/lineage.hpp"

namespace starflow {

namespace stop {
inline constexpr std::string_view kDepth = "depth";
inline constexpr std::string_view kHops = "hops";
inline constexpr std::string_view kDocuments = "documents";
inline constexpr std::string_view kFanout = "fanout";
inline constexpr std::string_view kCycle = "cycle";
inline constexpr std::string_view kFixedPoint = "fixed-point";
inline constexpr std::string_view kScope = "scope";
}  // namespace stop

/// Whether a larger budget would lift this stop. Such a stop makes its trace `truncated`.
bool is_budget_stop(std::string_view reason);

/// "cycle" or "scope" if no budget would let this actor run on this input; else empty. These come before the
/// budgets, so that a trace is called truncated only when continuing it would find more.
std::string_view lasting_stop(const Lineage& lineage, std::string_view actor, bool repeatable,
                              const Document& input);
/// "depth" or "hops" if that budget is used up; else empty.
std::string_view distance_stop(const Lineage& lineage, const Budgets& budgets);

/// Why an external actor should not have sent an output with this lineage; empty if it may.
std::string budget_breach(const Lineage& lineage, const Budgets& budgets, std::int64_t derived);

}  // namespace starflow
