#include "pipeline/records/step.hpp"

#include <fmt/core.h>

#include <array>

#include "model/fields.hpp"
#include "model/guards.hpp"
#include "model/hash.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 8> kStateNames = {"open",      "ran",    "done",       "stopped",
                                                         "cancelled", "failed", "handed_off", "shared"};

bool may_move(StepState from, StepState to) {
  using enum StepState;
  switch (from) {
    case open:
      return true;
    case ran:
      return to == done || to == failed;
    case stopped:
    case cancelled:
    case shared:
      return to == open || to == stopped || to == cancelled;
    // By a larger max_fanout, a refresh or a retraction, and by a replay.
    case done:
    case failed:
      return to == open;
    case handed_off:
      break;
  }
  return false;
}

constexpr auto kStepFields = [](auto& field, auto& step) {
  field("trace", step.lineage.trace_id);
  field("actor", step.actor);
  field("on", step.input_id);
  field("reason", step.reason);
  field("message", step.message);
  field("input_rev", step.input_rev);
  field("input_life", step.input_life);
  field("input_bytes", step.input_bytes);
  field("delivers", step.delivers);
  field("repeatable", step.repeatable);
  field("insists", step.insists);
  field("replaces", step.replaces);
  field("awaits", step.awaits);
  field("void_by", step.void_by);
  field("voided_at", step.voided_at);
  field("attempts", step.attempts);
  field("turn", step.turn);
  field("due", step.due);
  field("waits", step.waits);
  field("was_refused", step.was_refused);
  field("marking", step.marking);
  field("ran_at", step.ran_at);
  field("taken_over", step.taken_over);
  field("emitted", step.outputs.emitted);
  field("updated", step.outputs.updated);
  field("relations", step.outputs.relations);
  field("transients", step.outputs.transients);
  field("next", step.outputs.next);
  field("next_by_update", step.outputs.next_by_update);
  field("fields", step.outputs.fields);
  field("cut", step.outputs.cut);
  field("fanout", step.outputs.fanout);
  field("owner", step.owner);
  field("owners_below", step.below.owners);
  field("actors_below", step.below.actors);
  field("held_below", step.below.held_actors);
  field("failed_below", step.below.failed_step);
  field("stops_below", step.below.stops);
  field("limited", step.below.limited);
  field("epoch", step.epoch);
};

constexpr auto kCountedFields = [](auto& field, auto& step) {
  field("derived", step.outputs.derived);
  field("looped", step.outputs.looped);
  field("new", step.outputs.created);
  field("rejected", step.outputs.rejected);
  field("retracted", step.outputs.retracted);
  field("entries", step.entries);
  field("writes", step.writes);
};

Document counts_of(const Step& step, const json::storage_ptr& storage) {
  Counts stops = step.below.stops;
  if (!step.reason.empty()) ++stops[step.reason];
  if (step.outputs.cut > 0) stops[std::string(stop::kFanout)] += step.outputs.cut;
  FieldWriter counts{Document(6, storage)};
  kCountedFields(counts, step);
  if (!step.lineage.branch.empty())
    counts("@" + step.lineage.branch, step.outputs.derived + step.outputs.looped);
  counts(step.is_open() ? "open" : state_name(step.state), 1);
  for (const auto& [reason, count] : stops) counts("stop:" + reason, count);
  if (step.is_held()) counts(fmt::format("held:{}", step.epoch), 1);
  counts("following", step.following ? 1 : 0);
  if (step.waits) counts(std::string(kWaitingFor).append(step.actor), 1);
  for (const auto& actor : step.below.held_actors) counts(std::string(kWaitingFor).append(actor), 1);
  counts("waiting", step.waits || (!step.is_open() && step.following && step.below.actors.empty() &&
                                   !step.below.held_actors.empty())
                        ? 1
                        : 0);
  counts("failed_below", step.below.failed_step.empty() ? 0 : 1);
  return std::move(counts.body);
}

std::string link_of(const Step& step) {
  if (step.following) return link_to_follower(step.lineage.trace_id);
  if (!step.below.failed_step.empty()) return link_to_failure(step.below.failed_step);
  if (step.reason == stop::kRetracted) return link_to_input(step.awaits);
  return step.is_skipped() || step.state == StepState::failed ? link_to_input(step.input_id) : "";
}

Step read_step(const Env& env, Record& record) {
  Step step = Step::from_record(std::move(record));
  if (const auto* actor = env.actors.shortest_refresh() > 0 ? env.actors.find(step.actor) : nullptr)
    step.lasts = actor->refresh;
  return step;
}

}  // namespace

std::string_view state_name(StepState state) { return kStateNames.at(static_cast<std::size_t>(state)); }

bool Step::is_stopped_by_config() const { return reason == stop::kTlp || reason == stop::kBenign; }

bool Step::is_held() const {
  return (state == StepState::cancelled && reason != stop::kRetracted) || is_budget_stop(reason) ||
         is_stopped_by_config() || below.limited || (state == StepState::done && outputs.cut > 0);
}

void Step::become(StepState next, std::string_view why) {
  using enum StepState;
  if (!may_move(state, next))
    throw std::logic_error(
        fmt::format("a step that is {} cannot become {}", state_name(state), state_name(next)));
  state = next;
  reason = why;
  moved = true;
  if (std::exchange(waits, false)) due = 0;
  owner.clear();
  if (why != stop::kRetracted) awaits.clear();
  void_by.clear(), voided_at = ended_at = 0;
  below = {};
  // A way that came while the outputs were being stored has yet to be followed.
  following = next == shared || (next == done && (following || !other_lineages.empty()));
  if (next == open && !rev.empty()) ++turn;
  if (next == open) outputs = {};
  if (next != ran) pending.clear(), ran_at = 0, taken_over = false;
  if (next == ran || next == done || next == handed_off) message.clear(), due = 0;
  // No other record holds a transient, and a step that was cut may run again.
  if (((next == done && outputs.cut == 0) || next == handed_off) && !input_rev.empty()) input.reset();
}

Document Step::to_json(std::string_view queue, const json::storage_ptr& storage) const {
  const bool delayed = state == StepState::open && due != 0;
  FieldWriter out{Document(16, storage)};
  kStepFields(out, *this);
  out("state", state_name(state));
  if (waits) {
    out("list", std::string(kWaitingFor).append(actor));
  } else if (is_open() || following) {
    out("list", delayed ? kDelayedSteps : is_open() ? queue : kFollowingSteps);
  }
  out("link", link_of(*this));
  out("at", delayed ? due : changed);
  if (ended_at != changed) out("ended_at", ended_at);
  if (delayed) out("wait", due - changed);
  if (anchor != input_id) out.body.emplace("anchor", anchor);
  if (input) out("input", *input);
  const auto append = [&](std::string_view key, Document value) {
    out.body.emplace(key, json::array()).first->value().as_array().emplace_back(std::move(value));
  };
  for (const auto& other : other_lineages) append("other_lineages", other.to_json());
  for (const auto& item : pending) append("pending", item.to_json());
  out.body.emplace("lineage", lineage.to_json(storage)).first->value().as_object().erase("trace_id");
  out.body.emplace("counts", counts_of(*this, storage));
  return std::move(out.body);
}

Step Step::from_record(Record record) {
  Document& body = record.body;
  Step step{.id = std::move(record.id),
            .rev = std::move(record.rev),
            .lineage = Lineage::from_json(object_at(body, "lineage")),
            .state = enum_named<StepState>(kStateNames, string_at(body, "state")),
            .anchor = text_at(body, body.contains("anchor") ? "anchor" : "on"),
            .following = object_at(body, "counts").contains("following"),
            .changed = integer_at(body, "at") - integer_at(body, "wait")};
  const FieldReader fields{body};
  const FieldReader counts{object_at(body, "counts")};
  kStepFields(fields, step);
  kCountedFields(counts, step);
  if (step.state == StepState::done || step.state == StepState::failed)
    step.ended_at = integer_at(body, "ended_at", step.changed);
  for (const auto& other : array_at(body, "other_lineages"))
    step.other_lineages.push_back(Lineage::from_json(other.as_object()));
  if (auto* input = body.if_contains("input")) step.input = std::move(input->as_object());
  if (auto* pending = body.if_contains("pending"))
    step.pending = map_to(pending->as_array(),
                          [](json::value& item) { return Item::from_json(std::move(item.as_object())); });
  return step;
}

std::string document_key(std::string_view document_id) {
  return hash_parts({document_id}, 24).append(1, '-');
}

std::string step_id_in(std::string_view trace_id, std::string_view claim_id) {
  return trace_key(trace_id).append(1, '-').append(claim_id);
}

std::string step_id(std::string_view trace_id, std::string_view actor, std::string_view input_id,
                    std::string_view variant) {
  return step_id_in(trace_id, document_key(input_id) + hash_parts({actor, variant}, 16));
}

std::string link_to_input(std::string_view input_id) { return "d" + hash_parts({input_id}, 24); }
std::string link_to_follower(std::string_view trace_id) { return "t" + trace_key(trace_id); }
std::string link_to_failure(std::string_view id_of_step) { return std::string("f").append(id_of_step); }

std::vector<std::unique_ptr<Step>> load_steps(const Env& env, const std::vector<std::string>& ids) {
  std::vector<std::unique_ptr<Step>> steps;
  steps.reserve(ids.size());
  for (std::span left(ids); !left.empty(); left = std::span(ids).subspan(steps.size())) {
    const auto part = left.first(std::min(left.size(), part_size(env.store)));
    for (auto& record : get_records(env.store, Table::steps, {part.begin(), part.end()}))
      steps.push_back(record ? std::make_unique<Step>(read_step(env, *record)) : nullptr);
  }
  return steps;
}

Query steps_of_trace(std::string_view trace_id) { return {.prefix = step_id_in(trace_id, "")}; }

void for_each_step(const Env& env, Query query, const std::function<bool(std::vector<Step>&)>& visit) {
  query.table = Table::steps;
  query.limit = kPageRecords;
  for_each_page(env.store, std::move(query), [&](std::vector<Record>& records) {
    auto steps = map_to(records, [&](Record& record) { return read_step(env, record); });
    return visit(steps);
  });
}

}  // namespace starflow
