// Insurance for work that no queue would hand on if its process died: a timer, called a policy, that repeats
// it.
#pragma once

#include <string>
#include <vector>

#include "pipeline/env.hpp"

namespace starflow {

/// Runs `work`. If it breaks off, `action` runs a little later in its place: {"respread"}, {"requeue"} or
/// {"reconcile"}.
void insured(const Env& env, Document action, const std::function<void()>& work);

bool is_policy(const Record& timer);
/// For one that is due. It is put off if its work is still under way, and else paid out and deleted.
void settle_policy(const Env& env, Record policy);

std::vector<std::string> policy_ids(const Env& env);
/// Pays out those whose work broke off, without waiting for them to be due. Those under way stay in `ids`.
void claim_policies(const Env& env, std::vector<std::string>& ids);

}  // namespace starflow
