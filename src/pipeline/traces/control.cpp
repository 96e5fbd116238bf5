#include "pipeline/traces/control.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/dispatch/offers.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/follow.hpp"
#include "pipeline/traces/status.hpp"

namespace starflow {
namespace {

// A step that another writer changes meanwhile is left to `tend_traces`.
void align_steps(const Env& env, const Trace& trace) {
  for_each_step(env, steps_of_trace(trace.id), [&](std::vector<Step>& steps) {
    std::vector<Step*> cancelled;
    std::vector<Offer> offers;
    for (auto& step : steps) {
      if (trace.cancelled && cancel_step(step, trace)) cancelled.push_back(&step);
      if (!trace.cancelled && step.is_held() && step.epoch < trace.epoch)
        offers.push_back({.step = std::move(step), .again = true});
    }
    if (cancelled.empty() && offers.empty()) return true;
    env.store.transaction([&] {
      save_steps(env, cancelled);
      offer_steps(env, std::move(offers), false);
    });
    return true;
  });
}

void change_trace(const Env& env, const std::string& trace_id, const std::function<void(Trace&)>& change) {
  Trace trace;
  change_traces(env, {trace_id}, [&](Trace& stored) {
    change(stored);
    stored.end.clear();
    return trace = stored, true;
  });
  if (!trace.id.empty()) align_steps(env, trace);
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

void cancel_trace(const Env& env, const std::string& trace_id) {
  change_trace(env, trace_id, [](Trace& trace) { trace.cancelled = true; });
}

void continue_trace(const Env& env, const std::string& trace_id, const Document& budgets) {
  change_trace(env, trace_id, [&](Trace& trace) {
    check_budgets(budgets, budgets_in(trace.raised, trace.budgets));
    for (const auto& budget : budgets) trace.raised[budget.key()] = budget.value();
    trace.cancelled = false;
    ++trace.epoch;
  });
}

bool replay_step(const Env& env, const std::string& id_of_step) {
  auto step = std::move(load_steps(env, {id_of_step}).front());
  if (!step) return false;
  if (step->state == StepState::failed) {
    step->become(StepState::open);
    step->attempts = 0;
    ++step->entries;
    if (!save_steps(env, {&*step}).front()) throw_contended("a step");
  }
  relist_entered(env, {step->lineage.trace_id});
  follow_replayed(env, id_of_step);
  return true;
}

std::size_t tend_traces(const Env& env, std::string_view list, std::string& cursor) {
  Page page =
      env.store.list({.table = Table::traces, .list = std::string(list), .after = cursor, .limit = 500});
  auto statuses =
      read_statuses(env, map_to(page.records, [](const Record& trace) { return text_at(trace.body, "id"); }));
  if (!needs_write_ahead(env.store)) store_ends(env, statuses);
  for (const TraceStatus& status : statuses) {
    if (status.lacks_first_steps()) offer_first_steps(env, status.trace);
    if (status.trace.cancelled ? count_of(status.counts, "open") > 0 : status.is_being_continued())
      align_steps(env, status.trace);
  }
  cursor = std::move(page.next);
  return statuses.size() -
         static_cast<std::size_t>(std::ranges::count(statuses, TraceState::running, &TraceStatus::state));
}

}  // namespace starflow
