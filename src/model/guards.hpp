// The rules that end a recursion.
#pragma once

#include <array>
#include <span>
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
inline constexpr std::string_view kPassive = "passive";
inline constexpr std::string_view kTlp = "tlp";
inline constexpr std::string_view kBenign = "known-benign";
inline constexpr std::string_view kDeleted = "deleted";
inline constexpr std::string_view kRetracted = "retracted";
inline constexpr std::string_view kDeadline = "deadline";
inline constexpr std::array kAll = {kDepth,   kHops, kDocuments, kFanout,  kCycle,     kFixedPoint, kScope,
                                    kPassive, kTlp,  kBenign,    kDeleted, kRetracted, kDeadline};
}  // namespace stop

/// Whether a larger budget would lift this stop. Such a stop makes its trace `truncated`.
bool is_budget_stop(std::string_view reason);

/// Whether it comes of the trace's scope, so that a way with another scope may lift it.
inline bool is_scope_stop(std::string_view reason) {
  return reason == stop::kScope || reason == stop::kPassive || reason == stop::kTlp;
}

/// The actors that have run on the way here.
std::span<const std::string> actors_passed(const Lineage& lineage);

/// The guard that keeps this actor from an input that was reached by `lineage`; empty if none does. "cycle"
/// and `barred`, a stop by the scope, come before the budgets, so that a trace is truncated only if
/// continuing it would find more.
std::string_view guard_stop(const Lineage& lineage, const Budgets& budgets, std::string_view actor,
                            bool repeatable, std::string_view barred);

/// Why an external actor should not have sent an output with this lineage; empty if it may.
std::string budget_breach(const Lineage& lineage, const Budgets& budgets, std::int64_t derived);

}  // namespace starflow
