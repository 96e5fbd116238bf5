#include "pipeline/operations/retraction.hpp"

#include <fmt/core.h>

#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/text.hpp"
#include "pipeline/operations/derivations.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/apply.hpp"
#include "pipeline/support/withdrawn_steps.hpp"
#include "pipeline/traces/control.hpp"
#include "pipeline/traces/status.hpp"

// A plan's entries: {"named", "dataset"}; {"origin", "record"}, or {"kept", "record"} for one that is not
// made void; {"revision", "document", "field"}; {"step"}; {"went"} for a document whose way from those has
// been erased.

namespace starflow {
namespace {

void seed(Settling& settling, const std::vector<Document>& entries) {
  for (const Document& entry : entries) {
    if (entry.contains("named")) settling.add(string_at(entry, "named"));
    if (entry.contains("went")) settling.add(string_at(entry, "went"));
    if (entry.contains("origin")) settling.add(string_at(object_at(entry, "record"), "output"));
    if (entry.contains("revision")) settling.add_revised(string_at(entry, "document"));
  }
}

bool add_mark(Document& body, std::string_view member, const std::string& mark) {
  json::array& marks = body.emplace(member, json::array()).first->value().as_array();
  return std::ranges::count(marks, json::value(mark)) == 0 && (marks.emplace_back(mark), true);
}

void bar(const Env& env, std::vector<std::string> ids, const std::string& retraction_id) {
  for (int round = 0; !ids.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a retracted document");
    for_each_located(env, std::exchange(ids, {}), [&](std::vector<Whereabouts>& places) {
      std::erase_if(places,
                    [&](const Whereabouts& place) { return place.shelved.bars.contains(retraction_id); });
      const auto results = put_records(env.store, Table::shelf, map_to(places, [&](Whereabouts& place) {
                                         return place.shelved.bars.insert(retraction_id),
                                                place.shelved.to_record();
                                       }));
      for (std::size_t i = 0; i < places.size(); ++i) {
        if (!results[i].stored()) ids.push_back(places[i].id());
      }
    });
  }
}

void change_steps(const Env& env, std::vector<std::string> ids, const std::function<bool(Step&)>& change) {
  for (int round = 0; !ids.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a step");
    const auto steps = load_steps(env, std::exchange(ids, {}));
    std::vector<Step*> changed;
    for (const auto& step : steps) {
      if (step && change(*step)) changed.push_back(&*step);
    }
    const auto saved = save_steps(env, changed);
    for (std::size_t i = 0; i < saved.size(); ++i) {
      if (!saved[i]) ids.push_back(changed[i]->id);
    }
  }
}

void note_in_history(const Env& env, const std::vector<Document>& entries, const Operation& asked,
                     std::string_view kind) {
  const bool restores = kind == revised::kRestored;
  Revision revision{.kind = std::string(kind),
                    .at = restores ? asked.began : asked.asked,
                    .key_name = asked.key_name,
                    .retraction = asked.id,
                    .reason = restores ? "" : text_at(asked.details, "reason")};
  put_records(env.store, Table::history, map_to(planned(entries, "named"), [&](const std::string& id) {
                return revision.document_id = id, revision.to_record("");
              }));
}

void mark(const Env& env, const std::vector<Document>& entries, const Operation& retraction) {
  std::vector<Record> origins;
  std::map<std::string, std::vector<std::string>> revisions;
  for (const Document& entry : entries) {
    if (entry.contains("record"))
      origins.push_back(
          {text_at(entry, entry.contains("kept") ? "kept" : "origin"), {}, object_at(entry, "record")});
    if (entry.contains("revision"))
      revisions[retraction.id + (entry.contains("field") ? " " : "") + text_at(entry, "field")].push_back(
          text_at(entry, "revision"));
  }
  // One that a lineage tells has no record yet.
  put_records(env.store, Table::origins, origins);
  modify(env.store, Table::origins, planned(entries, "origin"),
         [&](Document& body) { return add_mark(body, "void_by", retraction.id); });
  for (const auto& marked : revisions)
    modify(env.store, Table::history, marked.second,
           [&](Document& body) { return add_mark(body, "void_by", marked.first); });
  change_steps(env, planned(entries, "step"), [&](Step& step) {
    step.voided_at = env.clock.now();
    return step.state == StepState::done && step.ended_at <= retraction.began &&
           step.void_by.insert(retraction.id).second;
  });
  bar(env, planned(entries, "named"), retraction.id);
  note_in_history(env, entries, retraction, revised::kRetracted);
}

// What a trace has derived can be listed only once it derives no more.
void stop_and_plan(const Env& env, Operation& retraction) {
  const std::string trace_id = text_at(retraction.details, "trace");
  if (flag_at(retraction.details, "cancels")) cancel_trace(env, trace_id);
  change_traces(env, {trace_id}, [&](Trace& trace) { return trace.void_by.insert(retraction.id).second; });
  for_each_step(env, steps_of_trace(trace_id), [&](std::vector<Step>& steps) {
    std::erase_if(steps, [](const Step& step) { return step.state != StepState::ran; });
    if (!steps.empty()) take_over_steps(env, map_to(steps, [](Step& step) { return &step; }));
    return true;
  });
  RetractionPlan plan;
  plan_for_trace(env, trace_id, plan);
  plan.entries.store(env, retraction.id);
  change_operation(env, retraction.id, [&](Operation& stored) {
    if (stored.kind != operation::kRetract) return false;
    stored.details["planned"] = true;
    retraction.began = stored.began = env.clock.now();
    return true;
  });
}

}  // namespace

void RetractionPlan::name(const Env& env, const std::vector<std::string>& document_ids) {
  std::map<std::string, std::string> values;
  for_each_located(env, document_ids, [&](const std::vector<Whereabouts>& places) {
    for (const Whereabouts& place : places) {
      if (place.document() == nullptr) continue;
      const std::string dataset(dataset_of(*place.document()));
      entries.add({{"named", place.id()}, {"dataset", dataset}});
      if (const auto value = indicator_of(*place.document()); value && value->id_in(dataset) != place.id())
        values[value->id_in(dataset)] = dataset;
    }
  });
  // One that is stored has not been named, and stays.
  for_each_stored(env.store, Table::documents, map_to(values, [](const auto& value) { return value.first; }),
                  [&](const std::vector<Record>& stored) {
                    for (const Record& record : stored) values.erase(record.id);
                  });
  for (const auto& [id, dataset] : values) entries.add({{"named", id}, {"dataset", dataset}});
}

void RetractionPlan::take_back(const OriginOf& origin) {
  const Record record = origin.to_record();
  entries.add({{"origin", record.id}, {"record", record.body}});
}

void RetractionPlan::keep(const OriginOf& origin, const OriginOf& instead_of, bool counts) {
  const Record record = origin.to_record();
  entries.add({{"kept", record.id}, {"record", record.body}});
  if (counts) kept_.insert(instead_of.to_record().id);
}

void RetractionPlan::take_back_change(const Record& revision, std::string_view field) {
  FieldWriter out{{{"revision", revision.id}, {"document", string_at(revision.body, "link")}}};
  out("field", field);
  entries.add(out.body);
}

void RetractionPlan::take_back_step(const std::string& id) { entries.add({{"step", id}}); }

Effects RetractionPlan::preview(const Env& env) {
  Settling settling(env, {});
  Assumed assumed;
  entries.for_each_part([&](const std::vector<Document>& part) {
    seed(settling, part);
    for (const std::string& id : planned(part, "named")) assumed.barred.insert(id);
    for (const std::string& id : planned(part, "origin")) {
      if (!kept_.contains(id)) assumed.void_origins.insert(id);
    }
  });
  return settling.preview(assumed);
}

Operation carry_out_retraction(const Env& env, Operation retraction) {
  note_first_retraction(env);
  if (retraction.details.contains("trace") && !flag_at(retraction.details, "planned"))
    stop_and_plan(env, retraction);
  Settling settling(env, {.retraction = retraction.id, .key_name = retraction.key_name});
  // All that is kept first, or another settling could take it meanwhile.
  for (const bool kept : {true, false}) {
    for_each_planned(env, retraction.id, [&](std::vector<Document> entries) {
      std::erase_if(entries, [&](const Document& entry) { return entry.contains("kept") != kept; });
      env.store.transaction([&] {
        if (!entries.empty() && is_still_wanted(env, retraction)) mark(env, entries, retraction);
      });
      seed(settling, entries);
    });
  }
  Document effects = settling.run().to_json();
  effects["cancelled_steps"] = withdraw_open_steps(env);
  for (const auto& member : effects) retraction.details[member.key()] = member.value();
  retraction.list = operation::kRetractions;
  change_operation(env, retraction.id, [&](Operation& stored) {
    if (stored.kind != operation::kRetract || stored.list != operation::kWorking) return false;
    return stored.details = retraction.details, stored.list = retraction.list, true;
  });
  return retraction;
}

Operation begin_restore(const Env& env, const std::string& id, const std::string& key_name) {
  std::optional<Operation> restore;
  change_operation(env, is_name(id) ? id : "", [&](Operation& stored) {
    if (stored.kind == operation::kRestore) restore = stored;
    if (stored.kind != operation::kRetract || stored.list == operation::kDrafts) return false;
    stored.kind = operation::kRestore;
    stored.list = operation::kWorking;
    stored.began = env.clock.now();
    stored.key_name = key_name;
    return restore = stored, true;
  });
  if (!restore)
    throw NotFound(
        fmt::format("no retraction has the id \"{}\"; `starflow retractions` lists them", printable(id)));
  return *restore;
}

Operation carry_out_restore(const Env& env, Operation restore) {
  Settling settling(env, {.retraction = restore.id, .key_name = restore.key_name});
  for_each_planned(env, restore.id, [&](const std::vector<Document>& entries) {
    seed(settling, entries);
    env.store.transaction([&] {
      change_steps(env, planned(entries, "step"),
                   [&](Step& step) { return step.void_by.erase(restore.id) > 0; });
      note_in_history(env, entries, restore, revised::kRestored);
    });
  });
  const std::string trace_id = text_at(restore.details, "trace");
  // It may have been given origins since, by the retraction of a trace whose work it shares.
  if (!trace_id.empty()) {
    for_each_found(env.store, Table::origins, By::trace, std::span(&trace_id, 1),
                   [&](const std::vector<Record>& origins) {
                     for (const Record& origin : origins) settling.add(string_at(origin.body, "output"));
                   });
  }
  const Counts restored = settling.run().came_back;
  if (!trace_id.empty())
    change_traces(env, {trace_id}, [&](Trace& trace) { return trace.void_by.erase(restore.id) > 0; });
  if (flag_at(restore.details, "cancels") && load_trace(env, trace_id).void_by.empty())
    continue_trace(env, trace_id, {});
  drop_operation(env, restore.id);
  restore.details["restored"] = Document(restored.begin(), restored.end());
  return restore;
}

}  // namespace starflow
