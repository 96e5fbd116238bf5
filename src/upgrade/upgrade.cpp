#include "upgrade/upgrade.hpp"

#include "model/fields.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/origin.hpp"
#include "pipeline/records/trace.hpp"
#include "ports/log.hpp"
#include "ports/records.hpp"
#include "upgrade/steps.hpp"

namespace starflow {
namespace {

void each_page_of(const Env& env, Table table, const std::function<void(std::vector<Record>&)>& change) {
  for_each_page(env.store, {.table = table, .limit = kPageRecords}, [&](std::vector<Record>& records) {
    return env.store.transaction([&] { change(records); }), true;
  });
}

// Every trace is listed as running, until the first server stores its end.
void upgrade_traces(const Env& env, std::vector<Record>& records) {
  std::erase_if(records, [](const Record& record) { return record.body.contains("list"); });
  mark_those_deleted(env, map_to(records, [](const Record& trace) { return text_at(trace.body, "link"); }));
  put_records(env.store, Table::traces, map_to(records, [](Record& record) {
                const bool resuming = flag_at(record.body, "resuming");
                Trace trace = Trace::from_record(std::move(record));
                trace.epoch = resuming ? 1 : 0;
                return trace.to_record();
              }));
}

void move_reaches(const Env& env, const std::vector<Record>& reaches) {
  put_records(env.store, Table::visits, map_to(reaches, [](const Record& reach) {
                return Record{reach.id, {}, reach.body};
              }));
  remove_records(env.store, Table::reaches, reaches);
}

void list_request_marks(const Env& env, std::vector<Record>& marks) {
  std::erase_if(marks, [](const Record& mark) {
    return !mark.id.starts_with("request-") || mark.body.contains("list");
  });
  for (auto& mark : marks) mark.body["list"] = kRequestMarks, mark.body["at"] = env.clock.now();
  put_records(env.store, Table::marks, marks);
}

std::shared_ptr<const Lineage> lineage_from(const Document& sent) {
  return sent.empty() ? nullptr : std::make_shared<Lineage>(Lineage::from_json(sent));
}

// The note names what a direct write may have stored. Sent again as keyed, a document is announced and
// dispatched, and is no conflict.
std::vector<Item> items_to_redo(const Env& env, const Document& note) {
  std::vector<Item> items;
  std::vector<std::string> ids;
  FieldReader{note}("ids", ids);
  for (auto& record : get_records(env.store, Table::documents, ids)) {
    if (!record) continue;
    auto lineage = lineage_from(object_at(object_at(note, "lineages"), record->id));
    items.push_back(
        {.mode = Mode::keyed, .document = std::move(record->body), .lineage = std::move(lineage)});
  }
  for (const auto& value : array_at(note, "unstored")) {
    const Document& unstored = value.as_object();
    const Mode mode = flag_at(unstored, "patch") ? Mode::patch : Mode::insert;
    items.push_back({.mode = flag_at(unstored, "notice") ? Mode::notice : mode,
                     .document = object_at(unstored, "document"),
                     .lineage = lineage_from(object_at(unstored, "lineage")),
                     .addressee = text_at(unstored, "to"),
                     .routed = flag_at(unstored, "routed")});
  }
  return items;
}

// A step holds its own due time, the sweep requeues steps, and a trace's record says what to reconcile. So of
// all timers only those for a direct write have a successor.
void retire_timers(const Env& env, const std::vector<Record>& timers) {
  for (const auto& timer : timers) {
    const Document& note = object_at(timer.body, "respread");
    if (note.empty()) continue;
    const Bounds bounds{budgets_in(object_at(note, "budgets"), {}),
                        Scope::from_json(object_at(note, "scope"))};
    Record intent = intent_for(items_to_redo(env, note), bounds, env.clock.now());
    intent.id = timer.id;
    put_records(env.store, Table::intents, {intent});
  }
  remove_records(env.store, Table::timers, timers);
}

// After the steps: a derived document whose input is nowhere to be found counts as supplied.
void record_unknown_origins(const Env& env) {
  each_page_of(env, Table::documents, [&](std::vector<Record>& documents) {
    auto told = map_to(documents, [](const Record& document) { return Origin::told_by(document.body); });
    std::map<std::string, bool> is_stored;
    for (const Origin& origin : told) is_stored.emplace(origin.input, origin.input.empty());
    const auto ids =
        map_to(is_stored, [](const auto& input) { return could_be_id(input.first) ? input.first : ""; });
    for (const auto& input : get_records(env.store, Table::documents, ids)) {
      if (input) is_stored[input->id] = true;
    }
    std::vector<Record> origins;
    for (std::size_t i = 0; i < told.size(); ++i) {
      told[i].anchor.clear();
      // Where a step has told of the first origin, its record stays.
      if (!is_stored.at(told[i].input)) origins.push_back(told[i].to_record(documents[i].id, {}, true));
    }
    put_records(env.store, Table::origins, origins);
  });
}

}  // namespace

void upgrade_store(const Env& env) {
  log::info("upgrading the store from format 1 to format 2");
  env.store.upgrade([&] {
    const auto change = [&](Table table, const auto& each_page) {
      each_page_of(env, table, [&](std::vector<Record>& records) { each_page(env, records); });
    };
    change(Table::traces, upgrade_traces);
    upgrade_steps(env);
    record_unknown_origins(env);
    change(Table::reaches, move_reaches);
    change(Table::marks, list_request_marks);
    change(Table::timers, retire_timers);
  });
}

}  // namespace starflow
