#include "upgrade/steps.hpp"

#include <map>

#include "model/fields.hpp"
#include "model/guards.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/records/trace.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

bool is_old_step(const Record& record) { return record.body.contains("input_id"); }

// Format 1 did not record which steps an output led to. They are the same trace's steps on that output.
class StepsByInput {
 public:
  StepsByInput(const Env& env, const std::string& trace_id) {
    const Query all{.table = Table::steps, .prefix = step_id_in(trace_id, ""), .limit = kPageRecords};
    for_each_page(env.store, all, [&](const std::vector<Record>& records) {
      for (const auto& [id, rev, body] : records) {
        if (string_at(body, "reason") == stop::kFixedPoint && string_at(body, "state") == "stopped") continue;
        const std::string_view input_id = string_at(body, body.contains("on") ? "on" : "input_id");
        // An old step has a revision only if its actor follows updates, and the upgrade keeps it so.
        const bool follows_updates = body.contains("input_rev");
        steps_.emplace(input_id, std::pair(Step{.id = id}.claim_id(), follows_updates));
      }
      return true;
    });
  }

  void link(Outputs& outputs) const {
    for (const auto* ids : {&outputs.emitted, &outputs.relations, &outputs.transients, &outputs.updated}) {
      const bool by_update = ids == &outputs.updated;
      for (const auto& id : *ids) {
        for (auto [step, last] = steps_.equal_range(id); step != last; ++step) {
          const auto& [claim_id, follows_updates] = step->second;
          if (!by_update || follows_updates)
            (by_update ? outputs.next_by_update : outputs.next).push_back(claim_id);
        }
      }
    }
  }

 private:
  std::multimap<std::string, std::pair<std::string, bool>> steps_;
};

Step read_old_step(const Env& env, Record record) {
  Document& body = record.body;
  body["on"] = text_at(body, "input_id");
  body["cut"] = integer_at(object_at(body, "counts"), "stop:fanout");
  json::array transients;
  for (const auto& message : array_at(body, "messages"))
    transients.emplace_back(id_of(object_at(message.as_object(), "document")));
  body["transients"] = std::move(transients);
  Step step = Step::from_record(std::move(record));

  // What it has passed is all that the step tells of its actor, and the config may not be at hand.
  const auto* actor = env.actors.find(step.actor);
  const bool has_cycled = std::ranges::count(actors_passed(step.lineage), step.actor) > 0;
  step.repeatable =
      actor != nullptr ? actor->repeatable : (has_cycled ? step.reason != stop::kCycle : step.delivers);
  // A follower's timer was only its poll.
  if (step.state == StepState::shared) step.attempts = step.due = 0;
  // Nobody has looked below it, so `continue` must.
  step.below.limited = step.state == StepState::shared;
  if (step.state != StepState::ran) return step;
  step.ran_at = step.changed;
  step.due = 0;
  if (!step.pending.empty() || step.outputs.derived + std::ssize(step.outputs.relations) == 0) return step;
  // It was to offer the outputs of an earlier run on. If that run was another trace's, this one has no steps
  // on them to link to, so it is judged anew.
  if (step.outputs.created > 0 || (!step.input && step.anchor != step.input_id)) {
    step.following = true;
    step.become(StepState::done);
  } else {
    step.state = StepState::open;
    step.outputs = {};
  }
  return step;
}

void record_origins_told(const Env& env, const std::vector<Step>& steps) {
  std::vector<std::pair<std::string, const Step*>> outputs;
  for (const Step& step : steps) {
    for (const auto* ids : {&step.outputs.emitted, &step.outputs.relations}) {
      for (const auto& id : *ids) outputs.emplace_back(id, &step);
    }
  }
  for (std::span rest(outputs); !rest.empty();) {
    const auto part = rest.first(std::min<std::size_t>(rest.size(), 200));
    rest = rest.subspan(part.size());
    const auto documents = get_records(env.store, Table::documents,
                                       map_to(part, [](const auto& output) { return output.first; }));
    std::vector<Record> origins;
    for (std::size_t i = 0; i < part.size(); ++i) {
      const auto& [id, step] = part[i];
      const auto& document = documents[i];
      if (!document || id == step->input_id) continue;
      const Origin origin{step->input_id, step->actor, step->lineage.trace_id, step->anchor};
      const bool is_first = origin.is_same_step(Origin::told_by(document->body));
      if (!is_first || origin.anchor != origin.input) origins.push_back(origin.to_record(id, {}, is_first));
    }
    put_records(env.store, Table::origins, origins);
  }
}

// Format 1 did not wait for a shared step. It must now, if its owner may yet leave the work undone.
void follow_busy_owners(const Env& env, std::vector<Step>& steps) {
  std::vector<Step*> shared;
  for (Step& step : steps) {
    if (!step.owner.empty()) shared.push_back(&step);
  }
  const auto tallies = env.store.tally(map_to(shared, [](const Step* step) { return step->owner; }));
  for (std::size_t i = 0; i < shared.size(); ++i) {
    Step& step = *shared[i];
    const Counts& counts = tallies[i];
    step.following = step.following || count_of(counts, "open") + count_of(counts, "following") > 0;
  }
}

// Format 1 wrote a trace's record after its first steps.
void create_missing_traces(const Env& env, const std::vector<Step>& steps) {
  TraceBook traces;
  for (const Step& step : steps) traces.want(step.lineage.trace_id);
  traces.load(env);
  std::map<std::string, Trace> missing;
  for (const Step& step : steps) {
    const Lineage& lineage = step.lineage;
    if (!traces.at(lineage.trace_id).id.empty()) continue;
    const bool is_request = step.delivers && lineage.is_root();
    missing.emplace(
        lineage.trace_id,
        Trace::starting_at(lineage, is_request ? origin::kTarget : origin::kDocument, step.changed));
  }
  traces.create(env, std::move(missing));
}

}  // namespace

void mark_those_deleted(const Env& env, std::vector<std::string> document_ids) {
  std::erase_if(document_ids, [](const std::string& id) { return !could_be_id(id); });
  std::vector<Record> marks;
  for (auto next = document_ids.begin(); next != document_ids.end();) {
    const std::vector<std::string> ids(next, next + std::min<std::ptrdiff_t>(document_ids.end() - next, 200));
    next += std::ssize(ids);
    const auto stored = get_records(env.store, Table::documents, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const DocumentMark mark{.document_id = ids[i],
                              .life = "after format 1",
                              .list = std::string(kDeletedMarks),
                              .deleted_at = env.clock.now()};
      if (!stored[i]) marks.push_back(mark.to_record());
    }
  }
  put_records(env.store, Table::marks, marks);
}

void upgrade_steps(const Env& env) {
  // A trace's steps come together, so one trace at a time is enough.
  std::optional<std::pair<std::string, StepsByInput>> current;
  for_each_page(env.store, {.table = Table::steps, .limit = kPageRecords}, [&](std::vector<Record>& records) {
    std::erase_if(records, [](const Record& record) { return !is_old_step(record); });
    auto steps = map_to(records, [&](Record& record) { return read_old_step(env, std::move(record)); });
    for (Step& step : steps) {
      const Outputs& outputs = step.outputs;
      if (outputs.emitted.size() + outputs.updated.size() + outputs.relations.size() +
              outputs.transients.size() ==
          0)
        continue;
      const std::string& trace_id = step.lineage.trace_id;
      if (!current || current->first != trace_id) current.emplace(trace_id, StepsByInput(env, trace_id));
      current->second.link(step.outputs);
    }
    follow_busy_owners(env, steps);
    env.store.transaction([&] {
      create_missing_traces(env, steps);
      mark_those_deleted(env, map_to(steps, [](const Step& step) {
                           return step.anchor == step.input_id ? step.input_id : "";
                         }));
      record_origins_told(env, steps);
      put_records(env.store, Table::steps, map_to(steps, [&](const Step& step) {
                    // Without the config, a target for a local actor is listed for hand-off, and is then
                    // passed on.
                    return Record{step.id, step.rev, step.to_json(queue_for(env, step))};
                  }));
    });
    return true;
  });
}

}  // namespace starflow
