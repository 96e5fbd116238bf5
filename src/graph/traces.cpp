#include "graph/traces.hpp"

#include <fmt/core.h>

#include "gates/gate_record.hpp"
#include "graph/shared_work.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/records/step.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

Document describe_step(const Step& step) {
  json::array outputs(step.outputs.emitted.begin(), step.outputs.emitted.end());
  Document described{{"id", step.id},
                     {"actor", step.actor},
                     {"input_id", step.input_id},
                     {"state", step.is_open() ? "open" : state_name(step.state)},
                     {"depth", step.lineage.depth},
                     {"outputs", std::move(outputs)},
                     {"updates", json::array(step.outputs.updated.begin(), step.outputs.updated.end())}};
  if (!step.lineage.parent_id.empty()) described["parent_id"] = step.lineage.parent_id;
  if (!step.reason.empty()) described["reason"] = step.reason;
  if (!step.message.empty()) described["message"] = step.message;
  if (!step.owner.empty()) described["owner"] = step.owner;
  if (step.outputs.cut > 0) described["left_out"] = step.outputs.cut;
  if (step.state == StepState::open && step.due != 0 && !step.waits) described["due"] = format_time(step.due);
  if (step.waits) described["waiting"] = Document();
  return described;
}

// Why a step waits is not in its record, since that changes while it lies there.
void explain_waits(const Env& env, json::array& steps) {
  std::map<std::string, std::optional<Hold>> holds;
  for (auto& item : steps) {
    Document& step = item.get_object();
    if (step.erase("waiting") == 0) continue;
    const auto [known, is_new] = holds.try_emplace(std::string(string_at(step, "actor")));
    if (is_new) known->second = load_gates(env.store, {known->first}).front().hold(env.clock.now());
    if (const auto& hold = known->second) {
      const Document described = describe_hold(*hold);
      step["waiting"] = hold->reason;
      step["message"] = hold->message;
      step["due"] = described.at("until");
    }
  }
}

json::array holds_on(const Env& env, const TraceStatus& status) {
  json::array holds;
  for (const GateRecord& gate : load_gates(env.store, status.actors_waited_for())) {
    const auto hold = gate.hold(env.clock.now());
    if (!hold) continue;
    Document& described = holds.emplace_back(describe_hold(*hold)).get_object();
    described["actor"] = gate.actor;
    described["steps"] = count_of(status.counts, std::string(kWaitingFor) + gate.actor);
  }
  return holds;
}

// `done_by` is the other trace's step, whose outputs and state are shown.
Document describe_shared(const Step& done_by, const std::string& id, std::int64_t depth,
                         const std::string& parent_id) {
  Document described = describe_step(done_by);
  described["id"] = id;
  described["owner_state"] = json::value(described["state"]);
  described["state"] = "shared";
  described["shared"] = true;
  described["owner"] = done_by.lineage.trace_id;
  described["depth"] = depth;
  described.erase("parent_id");
  if (!parent_id.empty()) described["parent_id"] = parent_id;
  return described;
}

Listing list_own_steps(const Env& env, const Trace& trace, const Paging& paging) {
  Page page = env.store.list({.table = Table::steps,
                              .prefix = step_id_in(trace.id, ""),
                              .after = paging.after,
                              .limit = paging.limit});
  auto steps = map_to(page.records, [](Record& record) { return Step::from_record(std::move(record)); });
  std::erase_if(steps, [&](const Step& step) { return step.changed < paging.since.value_or(0); });
  auto works = map_to(steps, [](const Step& step) {
    return step.state == StepState::shared ? Ownership{step.claim_id(), step.owner} : Ownership{};
  });
  find_owners(env, works);
  Listing listing{.next = std::move(page.next)};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const Step* doer = works[i].doer();
    Document described = doer == nullptr
                             ? describe_step(step)
                             : describe_shared(*doer, step.id, step.lineage.depth, step.lineage.parent_id);
    if (step.state == StepState::shared) described["shared"] = true;
    if (!step.reason.empty()) described["reason"] = step.reason;
    listing.items.emplace_back(std::move(described));
  }
  explain_waits(env, listing.items);
  return listing;
}

Listing list_steps_below_shared(const Env& env, const Trace& trace, const Paging& paging) {
  const auto work = shared_work(env, trace, !paging.after.empty());
  auto [shared, next] = page_of(work->steps, paging.after, paging.limit);
  auto steps = load_steps(env, map_to(shared, &SharedStep::id));
  const auto own = get_records(env.store, Table::steps, map_to(steps, [&](const std::unique_ptr<Step>& step) {
                                 return step ? step_id_in(trace.id, step->claim_id()) : "";
                               }));
  Listing listing{.next = std::move(next)};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    auto& step = steps[i];
    if (!step || own[i] || step->changed < paging.since.value_or(0)) continue;
    if (!shared[i].stop.empty())
      step->outputs = {}, step->message.clear(), step->waits = false, step->reason = shared[i].stop;
    listing.items.emplace_back(describe_shared(*step, step->id, shared[i].depth, shared[i].parent_id));
  }
  explain_waits(env, listing.items);
  return listing;
}

json::array owners_awaited(const Env& env, const TraceStatus& status) {
  std::set<std::string> owners;
  if (status.state != TraceState::running || count_of(status.counts, "following") == 0) return {};
  for_each_step(env, {.link = link_to_follower(status.trace.id)}, [&](std::vector<Step>& steps) {
    for (auto& step : steps) {
      // Until it has been looked below, it waits for the owner of the step itself.
      if (step.below.actors.empty() && step.below.held_actors.empty() && !step.owner.empty())
        owners.insert(step.owner);
      owners.merge(step.below.owners);
    }
    return false;
  });
  json::array listed(owners.begin(), owners.end());
  return listed;
}

Document describe_trace(const Env& env, const TraceStatus& status, const std::optional<Record>& root) {
  Document counts;
  for (const std::string_view name : {"open", "done", "stopped", "failed", "cancelled", "handed_off",
                                      "shared", "derived", "new", "changed", "unchanged", "rejected"}) {
    counts[name] = count_of(status.counts, name);
  }
  if (status.counts.contains("retracted")) counts["retracted"] = status.counts.at("retracted");
  Document stops;
  for (const auto& [name, count] : status.counts) {
    if (name.starts_with("stop:")) stops[name.substr(5)] = count;
  }
  const Trace& trace = status.trace;
  if (trace.fed_until != 0 && trace.fed_until <= env.clock.now()) stops["interrupted"] = 1;
  Document described{{"id", trace.id},
                     {"root_id", trace.root_id},
                     {"state", state_name(status.state)},
                     {"origin", trace.origin},
                     {"started", format_time(trace.started)},
                     {"budgets", to_object(budgets_in(trace.raised, trace.budgets))},
                     {"counts", std::move(counts)},
                     {"stops", std::move(stops)},
                     {"waiting_on", owners_awaited(env, status)}};
  if (auto holds = holds_on(env, status); !holds.empty()) described["waiting"] = std::move(holds);
  if (root && is_target(root->body)) {
    described["target"] = printable(text(root->body, "target"), 1000);
    described["actor"] = actor_of(root->body);
  }
  return described;
}

// A target's id says nothing of what it is about.
json::array describe_traces(const Env& env, const std::vector<TraceStatus>& statuses) {
  const auto ids = map_to(statuses, [](const TraceStatus& status) {
    return status.trace.is_request() && could_be_id(status.trace.root_id) ? status.trace.root_id : "";
  });
  json::array described;
  // In parts, since only a little of each is wanted.
  for (auto next = ids.begin(); next != ids.end();) {
    const auto first = std::exchange(next, next + std::min<std::ptrdiff_t>(ids.end() - next, 50));
    for (const auto& root : get_records(env.store, Table::documents, {first, next}))
      described.emplace_back(describe_trace(env, statuses[described.size()], root));
  }
  return described;
}

}  // namespace

void require_trace(const Env& env, const std::string& id) {
  if (!get_one(env.store, Table::traces, trace_key(id)))
    throw NotFound(fmt::format("no trace has the id \"{}\"", printable(id)));
}

Document get_trace(const Env& env, const std::string& id) {
  require_trace(env, id);
  return std::move(describe_traces(env, read_statuses(env, {id})).front().get_object());
}

Listing list_traces(const Env& env, const TraceFilter& filter, const Paging& paging) {
  Page page = read_trace_page(env, filter, paging);
  auto statuses = read_statuses(env, trace_ids_in(page.records));
  std::erase_if(statuses, [&](const TraceStatus& status) {
    return status.trace.id.empty() || (!filter.state.empty() && filter.state != state_name(status.state));
  });
  return {describe_traces(env, statuses), std::move(page.next)};
}

Listing list_steps(const Env& env, const std::string& trace_id, const Paging& paging) {
  constexpr std::string_view kSecondPart = "shared.";
  Trace trace = load_trace(env, trace_id);
  trace.id = trace_id;
  Paging rest = paging;
  Listing listing;
  if (paging.after.starts_with(kSecondPart)) {
    rest.after.erase(0, kSecondPart.size());
  } else {
    listing = list_own_steps(env, trace, paging);
    if (!listing.next.empty() || !shares_work(env, trace)) return listing;
    rest = {.limit = paging.limit - listing.items.size(), .since = paging.since};
    if (rest.limit == 0) return listing.next = kSecondPart, listing;
  }
  Listing below = list_steps_below_shared(env, trace, rest);
  std::ranges::move(below.items, std::back_inserter(listing.items));
  if (!below.next.empty()) listing.next = std::string(kSecondPart) + below.next;
  return listing;
}

}  // namespace starflow
