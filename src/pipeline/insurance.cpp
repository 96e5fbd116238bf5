#include "pipeline/insurance.hpp"

#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/control.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/offers.hpp"
#include "pipeline/records.hpp"
#include "pipeline/timers.hpp"

namespace starflow {
namespace {

constexpr Millis kInsuranceDelay = 30'000;

Record new_policy(const Env& env, Document action) {
  const Millis now = env.clock.now();
  return timer_record({"insurance-" + new_ulid(now), now + kInsuranceDelay, std::move(action)}, now);
}

enum class Afterwards { remove, keep };

using Work = std::function<void(const Document& action)>;

bool is_held_by(const Record& policy, std::string_view holder) {
  return string_at(policy.body, "holder") == holder;
}

// False if the policy may still name this holder.
bool let_go(const Env& env, Record policy, const std::string& holder, Afterwards afterwards) {
  try {
    for (int round = 0; round < kMostRounds; ++round) {
      policy.body.erase("holder");
      const Write write{policy.id, policy.rev, afterwards == Afterwards::keep ? &policy.body : nullptr};
      const Written written = env.store.put(Table::timers, std::span(&write, 1)).front();
      if (written.status != Written::Status::conflict) return written.stored();
      // It has been put off, or taken over by a process that now needs it.
      auto stored = get_one(env.store, Table::timers, policy.id);
      if (!stored || !is_held_by(*stored, holder)) return true;
      policy = std::move(*stored);
    }
    return false;
  } catch (const Unavailable&) {
    return false;
  }
}

void work_under(const Env& env, const Record& policy, const Work& work) {
  const Millis began = env.clock.now();
  try {
    work(policy.body);
  } catch (const Unavailable&) {
    // The last write may land, or have landed, after another process paid the policy out and found nothing.
    const bool stalled = env.clock.now() >= began + kInsuranceDelay;
    const auto stored = stalled ? std::nullopt : get_one(env.store, Table::timers, policy.id);
    if (!stored || !is_held_by(*stored, string_at(policy.body, "holder"))) {
      put_records(env.store, Table::timers, {new_policy(env, policy.body)});
    }
    throw;
  }
}

// Runs `work` as the policy's holder. False, with nothing run, if another writer got to the policy first.
bool hold(const Env& env, Record policy, Afterwards afterwards, const Work& work) {
  const std::string holder = env.bus.presence();
  policy.body["holder"] = holder;
  // A policy is put off for as long as its holder is present, so a holder that may leave one behind
  // withdraws.
  try {
    std::vector<Record> held;
    held.push_back(std::move(policy));
    const Written taken = put_records(env.store, Table::timers, held).front();
    held.front().rev = taken.rev;
    if (taken.stored()) work_under(env, held.front(), work);
    if (taken.stored() ? !let_go(env, std::move(held.front()), holder, afterwards) : taken.in_doubt)
      env.bus.withdraw(holder);
    return taken.stored();
  } catch (...) {
    env.bus.withdraw(holder);
    throw;
  }
}

// To repeat such work would queue its steps twice, and two processes might then each run one.
bool is_under_way(const Env& env, const Record& policy) {
  const std::string holder(string_at(policy.body, "holder"));
  return !holder.empty() && env.bus.is_present(holder);
}

// The repeat of the work that broke off gets one more delay to open the rest of a trace's first steps.
void requeue_insured(const Env& env, const Document& action, Afterwards afterwards) {
  const bool due = afterwards == Afterwards::remove;
  Document left = requeue(env, object_at(action, "requeue"),
                          due && flag_at(action, "last") ? HalfOpened::start : HalfOpened::leave);
  if (!due || left.empty()) return;
  put_records(env.store, Table::timers, {new_policy(env, {{"requeue", std::move(left)}, {"last", true}})});
}

// The repeat can break off too, so it is made under the same policy.
bool pay_out(const Env& env, Record policy, Afterwards afterwards) {
  return hold(env, std::move(policy), afterwards, [&](const Document& action) {
    if (action.contains("respread")) respread(env, object_at(action, "respread"));
    if (action.contains("requeue")) requeue_insured(env, action, afterwards);
    if (action.contains("reconcile")) reconcile(env, std::string(string_at(action, "reconcile")), true);
  });
}

}  // namespace

void insured(const Env& env, Document action, const std::function<void()>& work) {
  if (!hold(env, new_policy(env, std::move(action)), Afterwards::remove, [&](const Document&) { work(); }))
    throw_contended("a timer");
}

bool is_policy(const Record& timer) { return !timer.body.contains("queue"); }

void settle_policy(const Env& env, Record policy) {
  const bool under_way = is_under_way(env, policy);
  // A write that has been this slow may land after its process has died, so it gets one more delay.
  if (under_way || flag_at(policy.body, "slow")) {
    policy.body["slow"] = under_way;
    policy.body["at"] = env.clock.now() + kInsuranceDelay;
    put_records(env.store, Table::timers, {std::move(policy)});
  } else {
    pay_out(env, std::move(policy), Afterwards::remove);
  }
}

std::vector<std::string> policy_ids(const Env& env) {
  std::vector<std::string> ids;
  const Query query{.table = Table::timers, .until = env.clock.now() + kInsuranceDelay, .limit = kTimerBatch};
  for_each_page(env.store, query, [&](std::vector<Record>& timers) {
    for (auto& timer : timers) {
      if (is_policy(timer)) ids.push_back(std::move(timer.id));
    }
    return true;
  });
  return ids;
}

void claim_policies(const Env& env, std::vector<std::string>& ids) {
  for (auto id = ids.begin(); id != ids.end();) {
    auto policy = get_one(env.store, Table::timers, *id);
    // It is kept, since a write of the dead process may have yet to land.
    const bool settled =
        !policy || (!is_under_way(env, *policy) && pay_out(env, std::move(*policy), Afterwards::keep));
    id = settled ? ids.erase(id) : id + 1;
  }
}

}  // namespace starflow
