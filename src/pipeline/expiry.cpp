#include "pipeline/expiry.hpp"

#include "model/json.hpp"
#include "pipeline/dead_letter.hpp"
#include "pipeline/records.hpp"
#include "pipeline/step.hpp"
#include "pipeline/trace.hpp"

namespace starflow {
namespace {

constexpr std::size_t kExpiryBatch = 200;

// A failed step is kept for as long as its dead letter can be replayed.
bool is_still_needed(const Env& env, const Step& step, Millis cutoff) {
  if (step.is_open() || step.following || step.changed > cutoff) return true;
  if (step.state != StepState::failed) return false;
  return std::ranges::any_of(std::array{dead::kFailed, dead::kUnroutable}, [&](std::string_view reason) {
    return get_one(env.store, Table::dead_letters,
                   DeadLetter{.reason = std::string(reason), .identity = step.id}.id())
        .has_value();
  });
}

void remove_steps(const Env& env, const std::vector<Step>& steps) {
  std::vector<std::string> claim_ids;
  std::vector<Record> records;
  for (const auto& step : steps) {
    claim_ids.push_back(step.claim_id());
    records.push_back({.id = step.id, .rev = step.rev});
  }
  std::vector<Record> owned;
  auto claims = env.store.get(Table::claims, claim_ids);
  for (std::size_t i = 0; i < claims.size(); ++i) {
    auto& claim = claims[i];
    if (claim && string_at(claim->body, "owner") == steps[i].lineage.trace_id)
      owned.push_back(std::move(*claim));
  }
  remove_records(env.store, Table::claims, owned);
  remove_records(env.store, Table::steps, records);
}

void expire_trace(const Env& env, const Record& record, Millis cutoff) {
  const Trace trace = Trace::from_json(record.body);
  const Query reaches{.table = Table::reaches, .prefix = step_id_in(trace.id, ""), .limit = 1000};
  bool needed = trace.resuming;
  for_each_step(env, trace.id, [&](const std::vector<Step>& steps) {
    needed = needed ||
             std::ranges::any_of(steps, [&](const Step& step) { return is_still_needed(env, step, cutoff); });
    return !needed;
  });
  for_each_page(env.store, reaches, [&](const std::vector<Record>& page) {
    needed = needed || std::ranges::any_of(
                           page, [&](const Record& reach) { return integer_at(reach.body, "at") > cutoff; });
    return !needed;
  });
  if (needed) return;
  for_each_step(env, trace.id, [&](std::vector<Step>& steps) {
    // The trace may have been woken since it was looked at.
    std::erase_if(steps, [&](const Step& step) { return step.changed > cutoff && (needed = true); });
    remove_steps(env, steps);
    return !needed;
  });
  if (needed) return;
  for_each_page(env.store, reaches, [&](const std::vector<Record>& page) {
    return remove_records(env.store, Table::reaches, page), true;
  });
  remove_records(env.store, Table::traces, {record});
}

// Events that were there before Starflow first ran are not its own to remove.
Millis own_events_since(const Env& env) {
  const std::string mark = "own-events";
  if (const auto record = get_one(env.store, Table::marks, mark)) return integer_at(record->body, "at");
  const bool inherited =
      !env.store.atomic() && !env.store.list({.table = Table::events, .limit = 1}).records.empty();
  const Millis since = inherited ? env.clock.now() - 1000 : 0;
  put_records(env.store, Table::marks, {{.id = mark, .body = {{"at", since}}}});
  return since;
}

}  // namespace

void expire(const Env& env, const std::function<bool()>& interrupted) {
  const Millis now = env.clock.now();
  if (const Millis keep = env.settings.keep_traces; keep > 0) {
    for_each_page(env.store, {.table = Table::traces, .until = now - keep, .limit = kExpiryBatch},
                  [&](const std::vector<Record>& traces) {
                    env.store.transaction([&] {
                      for (const auto& trace : traces) {
                        if (!interrupted()) expire_trace(env, trace, now - keep);
                      }
                    });
                    return !interrupted();
                  });
  }
  if (const Millis keep = env.settings.keep_events; keep > 0) {
    const Query old{
        .table = Table::events, .from = own_events_since(env), .until = now - keep, .limit = 1000};
    if (old.from > old.until) return;
    for_each_page(env.store, old, [&](const std::vector<Record>& events) {
      remove_records(env.store, Table::events, events);
      return !interrupted();
    });
  }
}

void forget_input(const Env& env, std::string_view input_id) {
  for_each_page(env.store, {.table = Table::claims, .prefix = claims_prefix(input_id), .limit = 1000},
                [&](const std::vector<Record>& claims) {
                  std::vector<std::string> ids;
                  ids.reserve(claims.size());
                  for (const auto& claim : claims)
                    ids.push_back(step_id_in(string_at(claim.body, "owner"), claim.id));
                  std::vector<Step> closed;
                  for (auto& step : load_steps(env, ids)) {
                    if (step && (step->state == StepState::done || step->state == StepState::handed_off))
                      closed.push_back(std::move(*step));
                  }
                  if (!closed.empty()) remove_steps(env, closed);
                  return true;
                });
}

}  // namespace starflow
