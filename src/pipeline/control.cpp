#include "pipeline/control.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"
#include "pipeline/claims.hpp"
#include "pipeline/insurance.hpp"
#include "pipeline/offers.hpp"
#include "pipeline/records.hpp"

namespace starflow {
namespace {

Trace read_trace(const Env& env, const std::string& trace_id) {
  const auto record = get_one(env.store, Table::traces, trace_key(trace_id));
  return record ? Trace::from_json(record->body) : Trace{};
}

// One that another writer changes meanwhile is cancelled when its ticket comes up.
void cancel_steps(const Env& env, std::vector<Step>& steps) {
  std::vector<Step*> cancelled;
  for (auto& step : steps) {
    if (step.state != StepState::open && !step.following) continue;
    step.become(StepState::cancelled);
    cancelled.push_back(&step);
  }
  const auto saved = save_steps(env, cancelled);
  std::vector<const Step*> written;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (saved[i]) written.push_back(cancelled[i]);
  }
  follow_up(env, written);
}

void check_budgets(const Document& budgets, const Budgets& present) {
  for (const auto& member : budgets) {
    const std::string_view name = member.key();
    const auto* budget = std::ranges::find(kBudgetFields, name, &BudgetField::name);
    if (budget == kBudgetFields.end()) {
      throw Invalid(
          fmt::format("\"{}\" is not a budget; they are max_depth, max_hops, max_documents and max_fanout",
                      printable(name)));
    }
    if (integer_at(budgets, name, -1) < present.*budget->member) {
      throw Invalid(fmt::format("{} must be a whole number, and at least the trace's present {}", name,
                                present.*budget->member));
    }
  }
  check_lineage(budgets);
}

}  // namespace

bool cancel_trace(const Env& env, const std::string& trace_id) {
  if (read_trace(env, trace_id).id.empty()) return false;
  insured(env, {{"reconcile", trace_id}}, [&] {
    modify_trace(env, trace_id, [](Trace& trace) { trace.cancelled = trace.cut_short = true; });
    reconcile(env, trace_id, false);
  });
  return true;
}

bool continue_trace(const Env& env, const std::string& trace_id, const Document& budgets) {
  const Trace before = read_trace(env, trace_id);
  if (before.id.empty()) return false;
  check_budgets(budgets, budgets_in(before.raised, before.budgets));
  insured(env, {{"reconcile", trace_id}}, [&] {
    modify_trace(env, trace_id, [&](Trace& trace) {
      trace.cancelled = false;
      trace.resuming = true;
      for (const auto& budget : budgets) trace.raised[budget.key()] = budget.value();
    });
    // With nothing to raise or resume, this is the way to restore tickets that were lost with a deleted
    // queue.
    reconcile(env, trace_id, budgets.empty() && !before.cancelled && !env.store.atomic());
  });
  return true;
}

void reconcile(const Env& env, const std::string& trace_id, bool repeat) {
  const Trace trace = read_trace(env, trace_id);
  for_each_step(env, trace_id, [&](std::vector<Step>& steps) {
    env.store.transaction([&] {
      if (trace.cancelled) return cancel_steps(env, steps);
      std::erase_if(steps,
                    [](const Step& step) { return step.state == StepState::done && step.yield.cut == 0; });
      reconsider(env, std::move(steps), repeat);
    });
    return true;
  });
  if (trace.cut_short) wake_followers(env, trace_id);
  modify_trace(env, trace_id, [&](Trace& now) { now.resuming = now.resuming && now.raised != trace.raised; });
}

}  // namespace starflow
