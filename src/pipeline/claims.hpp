// Once only, across traces. The first trace to reach an actor and input claims that work. A later one counts
// on the owner if the owner will go at least as far from there; if not, it follows the owner's recorded
// outputs for itself, and takes over what the owner left undone.
#pragma once

#include <vector>

#include "pipeline/step.hpp"
#include "pipeline/trace.hpp"

namespace starflow {

/// Makes each step `open` if its trace gets the claim or is a request, and else `shared`. Saves no step.
void claim_work(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps);

/// Decides anew about shared steps: each stays shared, opens, or takes the owner's outputs and is `ran`.
/// Saves no step.
void follow_owners(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps);

/// Call after saving steps that took the owner's outputs, so that later traces can count on these instead.
void inherit_claims(const Env& env, const TraceBook& traces, const std::vector<Step*>& steps);

/// Call after saving shared steps: wakes those whose owner was cut short, or whose own trace was given larger
/// budgets, before either could know of them.
void check_owners(const Env& env, const std::vector<const Step*>& steps);

/// Marks a trace as cut short, and wakes all that count on it.
void wake_followers(const Env& env, const std::string& owner);

}  // namespace starflow
