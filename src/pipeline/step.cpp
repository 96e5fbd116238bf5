#include "pipeline/step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/guards.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/records.hpp"
#include "pipeline/trace.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 8> kStateNames = {"open",      "ran",    "done",       "stopped",
                                                         "cancelled", "failed", "handed_off", "shared"};
constexpr std::array<std::string_view, 3> kOutputModeNames = {"insert", "keyed", "patch"};

template <class Enum, class Names>
Enum enum_named(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw std::runtime_error(fmt::format("a step's record holds the unknown word \"{}\"", name));
  return static_cast<Enum>(found - names.begin());
}

// Most members are empty most of the time, and are left out.
struct Sparse {
  void text(std::string_view key, std::string_view value) {
    if (!value.empty()) body.emplace(key, value);
  }
  void number(std::string_view key, std::int64_t value) {
    if (value != 0) body.emplace(key, value);
  }
  void flag(std::string_view key, bool value) {
    if (value) body.emplace(key, true);
  }
  void texts(std::string_view key, const std::vector<std::string>& values) {
    if (!values.empty()) body.emplace(key, json::array(values.begin(), values.end()));
  }
  void items(std::string_view key, const std::vector<Item>& values) {
    if (values.empty()) return;
    json::array list;
    list.reserve(values.size());
    for (const auto& item : values) {
      Sparse entry;
      entry.text("mode", kOutputModeNames.at(static_cast<std::size_t>(item.mode)));
      entry.text("to", item.addressee);
      entry.body.emplace("document", item.document);
      list.emplace_back(std::move(entry.body));
    }
    body.emplace(key, std::move(list));
  }

  Document body;
};

std::vector<std::string> texts_at(const Document& body, std::string_view key) {
  std::vector<std::string> texts;
  for (const auto& value : array_at(body, key)) texts.emplace_back(value.as_string());
  return texts;
}

std::vector<Item> take_items(Document& body, std::string_view key) {
  std::vector<Item> items;
  if (!body.contains(key)) return items;
  // Not `body[key]`, which may move every member, even to find one that exists. The caller refers to others.
  for (auto& value : body.at(key).as_array()) {
    Document& entry = value.as_object();
    items.push_back({.mode = enum_named<Mode>(kOutputModeNames, string_at(entry, "mode")),
                     .sender = Sender::step,
                     .document = std::move(entry.at("document").as_object()),
                     .addressee = std::string(string_at(entry, "to"))});
  }
  return items;
}

Document counts_of(const Step& step) {
  Sparse counts{Document(6)};
  counts.number(step.is_open() ? "open" : state_name(step.state), 1);
  if (!step.reason.empty()) counts.number("stop:" + step.reason, 1);
  counts.number("stop:fanout", step.yield.cut);
  counts.number("following", step.following ? 1 : 0);
  counts.number("derived", step.yield.derived);
  counts.number("new", step.created);
  counts.number("rejected", step.rejected);
  counts.number("writes", step.writes);
  return std::move(counts.body);
}

// Only the steps that someone will look for are indexed: by the trace they count on, or by an input they
// skipped.
std::string link_of(const Step& step) {
  if (step.state == StepState::shared)
    return step.following || step.owner.empty() ? "" : link_to_owner(step.owner);
  const bool skipped = step.state == StepState::stopped || step.state == StepState::cancelled ||
                       step.state == StepState::failed;
  return skipped ? link_to_input(step.input_id) : "";
}

}  // namespace

std::string_view state_name(StepState state) { return kStateNames.at(static_cast<std::size_t>(state)); }

void Step::become(StepState next, std::string_view why) {
  // A follower's attempts and timer are only its polls.
  if (state == StepState::shared || next == StepState::shared) attempts = due = 0;
  if (next == StepState::open && state != next && !rev.empty()) ++reopened;
  state = next;
  reason = why;
  owner.clear();
  following = resumed = false;
  if (next == StepState::ran || next == StepState::done || next == StepState::handed_off) message.clear();
  if (next == StepState::done) pending.clear();
  if ((next == StepState::done && yield.cut == 0) || next == StepState::handed_off) input.reset();
}

Document Step::to_json() const {
  Sparse out{Document(16)};
  out.text("trace", lineage.trace_id);
  out.text("actor", actor);
  out.text("input_id", input_id);
  out.text("state", state_name(state));
  out.text("reason", reason);
  out.text("message", message);
  out.text("link", link_of(*this));
  out.body.emplace("lineage", lineage.to_json());
  if (input) out.body.emplace("input", *input);
  if (anchor != input_id) out.body.emplace("anchor", anchor);
  out.text("input_rev", input_rev);
  out.number("input_bytes", static_cast<std::int64_t>(input_bytes));
  out.flag("delivers", delivers);
  out.number("attempts", attempts);
  out.number("reopened", reopened);
  out.number("due", due);
  out.number("exhausted", exhausted);
  out.text("owner", owner);
  out.items("pending", pending);
  out.flag("resumed", resumed);
  out.texts("emitted", yield.emitted);
  out.texts("updated", yield.updated);
  out.texts("relations", yield.relations);
  out.items("messages", yield.messages);
  if (yield.cut > 0) out.number("fanout", yield.fanout);
  out.number("at", changed);
  out.body.emplace("counts", counts_of(*this));
  return std::move(out.body);
}

Step Step::from_record(Record record) {
  Document& body = record.body;
  const auto read = [&](std::string_view key) { return std::string(string_at(body, key)); };
  const Document& counts = object_at(body, "counts");
  Step step{.id = std::move(record.id),
            .rev = std::move(record.rev),
            .actor = read("actor"),
            .input_id = read("input_id"),
            .lineage = Lineage::from_json(object_at(body, "lineage")),
            .state = enum_named<StepState>(kStateNames, string_at(body, "state")),
            .reason = read("reason"),
            .message = read("message"),
            .anchor = read(body.contains("anchor") ? "anchor" : "input_id"),
            .input_rev = read("input_rev"),
            .input_bytes = static_cast<std::size_t>(integer_at(body, "input_bytes")),
            .delivers = flag_at(body, "delivers"),
            .attempts = integer_at(body, "attempts"),
            .reopened = integer_at(body, "reopened"),
            .due = integer_at(body, "due"),
            .exhausted = integer_at(body, "exhausted"),
            .owner = read("owner"),
            .following = counts.contains("following"),
            .pending = take_items(body, "pending"),
            .resumed = flag_at(body, "resumed"),
            .yield = {.emitted = texts_at(body, "emitted"),
                      .updated = texts_at(body, "updated"),
                      .relations = texts_at(body, "relations"),
                      .messages = take_items(body, "messages"),
                      .derived = integer_at(counts, "derived"),
                      .cut = integer_at(counts, "stop:fanout"),
                      .fanout = integer_at(body, "fanout")},
            .created = integer_at(counts, "new"),
            .rejected = integer_at(counts, "rejected"),
            .writes = integer_at(counts, "writes"),
            .changed = integer_at(body, "at")};
  if (auto* input = body.if_contains("input")) step.input = std::move(input->as_object());
  return step;
}

std::string input_key(std::string_view input_id) { return hash_parts({input_id}, 24); }

std::string claims_prefix(std::string_view input_id) { return input_key(input_id).append(1, '-'); }

std::string step_id_in(std::string_view trace_id, std::string_view claim_id) {
  return trace_key(trace_id).append(1, '-').append(claim_id);
}

std::string trace_key_in(std::string_view id_of_step) {
  return std::string(id_of_step.substr(0, id_of_step.find('-')));
}

std::string step_id(std::string_view trace_id, std::string_view actor, std::string_view input_id,
                    std::string_view content) {
  return step_id_in(trace_id, claims_prefix(input_id) + hash_parts({actor, content}, 16));
}

std::string link_to_owner(std::string_view trace_id) { return "t" + trace_key(trace_id); }
std::string link_to_input(std::string_view input_id) { return "d" + input_key(input_id); }

std::vector<std::optional<Step>> load_steps(const Env& env, const std::vector<std::string>& ids) {
  std::vector<std::optional<Step>> steps(ids.size());
  if (ids.empty()) return steps;
  auto records = env.store.get(Table::steps, ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (auto& record = records[i]) steps[i] = Step::from_record(std::move(*record));
  }
  return steps;
}

std::vector<bool> save_steps(const Env& env, const std::vector<Step*>& steps) {
  std::vector<Record> records;
  records.reserve(steps.size());
  const Millis now = env.clock.now();
  for (Step* step : steps) {
    ++step->writes;
    step->changed = now;
    records.push_back({step->id, step->rev, step->to_json()});
  }
  auto results = put_records(env.store, Table::steps, records);
  std::vector<bool> saved(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    saved[i] = results[i].stored();
    if (saved[i]) steps[i]->rev = std::move(results[i].rev);
  }
  return saved;
}

void for_each_step(const Env& env, std::string_view trace_id,
                   const std::function<bool(std::vector<Step>&)>& visit) {
  const Query query{.table = Table::steps, .prefix = step_id_in(trace_id, ""), .limit = 1000};
  for_each_page(env.store, query, [&](std::vector<Record>& records) {
    std::vector<Step> steps;
    steps.reserve(records.size());
    for (auto& record : records) steps.push_back(Step::from_record(std::move(record)));
    return visit(steps);
  });
}

}  // namespace starflow
