#include "pipeline/operations/erasure.hpp"

#include "items/dead_letter.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/sighting.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/operations/plan.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/shelf.hpp"
#include "pipeline/timers/schedules.hpp"

namespace starflow {
namespace {

// Steps that are running store a little more. A producer that goes on sending makes the dataset anew.
constexpr int kMostErasingRounds = 4;

class Erasing {
 public:
  Erasing(const Env& env, const Operation& erasure, Counts& erased)
      : env_(env), erasure_(erasure), dataset_(string_at(erasure.details, "dataset")), erased_(erased) {}

  // False if it found no document.
  bool run() {
    find_documents();
    find_traces();
    if (!is_still_wanted(env_, erasure_)) return false;
    traces_.for_each_part([&](const std::vector<std::string>& ids) {
      change_traces(env_, {ids.begin(), ids.end()},
                    [](Trace& trace) { return !std::exchange(trace.cancelled, true); });
    });
    documents_.for_each_part([&](const auto& ids) { remove(Table::schedules, map_to(ids, schedule_id)); });
    erase_work();
    traces_.for_each_part([&](const auto& ids) {
      for (const std::string& id : ids)
        remove_all({.table = Table::events, .trace = id}, [](const Record& /*event*/) { return true; });
      erased_["traces"] += remove(Table::traces, map_to(ids, trace_key));
    });
    documents_.for_each_part([&](const auto& ids) { env_.store.transaction([&] { erase_documents(ids); }); });
    erase_retractions();
    return documents_.size() > 0;
  }

 private:
  void find_documents() {
    const auto note = [&](const Document& document) {
      if (document.empty() || dataset_of(document) != dataset_) return;
      documents_.insert(id_of(document));
      named_traces_.insert(string_at(lineage_in(document), "trace_id"));
    };
    for_each_record(env_.store, {.dataset = dataset_}, [&](const Record& stored) { note(stored.body); });
    for_each_record(env_.store, {.table = Table::shelf},
                    [&](const Record& shelved) { note(object_at(shelved.body, "document")); });
    for (const Operation& retraction : retractions()) {
      for_each_planned(env_, retraction.id, [&](const std::vector<Document>& entries) {
        for (const Document& entry : entries) {
          if (string_at(entry, "dataset") == dataset_) documents_.insert(string_at(entry, "named"));
        }
      });
    }
  }

  // Those that start in the dataset, and those that start at no stored document and led to it.
  void find_traces() {
    documents_.for_each_part([&](const std::vector<std::string>& ids) {
      for_each_found(env_.store, Table::traces, By::link, ids, [&](const std::vector<Record>& traces) {
        for (const Record& trace : traces) traces_.insert(string_at(trace.body, "id"));
      });
    });
    named_traces_.for_each([&](const std::string& id) {
      const Trace trace = traces_.contains(id) ? Trace() : load_trace(env_, id);
      if (!trace.id.empty() && trace.origin != origin::kRerun &&
          locate(env_, {trace.root_id}).front().document() == nullptr)
        traces_.insert(id);
    });
  }

  bool is_in_dataset(const DeadLetter& letter) {
    try {
      return traces_.contains(letter.trace_id) || dataset_of(parse_object(letter.source.body)) == dataset_;
    } catch (const Invalid&) {
      return false;
    }
  }

  void erase_work() {
    const auto is_its = [&](const Document& body, std::string_view document) {
      return traces_.contains(string_at(body, "trace")) || documents_.contains(string_at(body, document)) ||
             documents_.contains(string_at(body, "anchor"));
    };
    remove_all({.table = Table::steps}, [&](const Record& record) {
      if (!is_its(record.body, "on")) return false;
      // No document leads to the claim on a transient.
      if (const Step step = Step::from_record(record); step.anchor != step.input_id)
        remove(Table::claims, {step.claim_id()});
      return true;
    });
    remove_all({.table = Table::visits}, [&](const Record& visit) { return is_its(visit.body, "document"); });
    remove_all({.table = Table::marks, .list = std::string(kRequestMarks)},
               [&](const Record& mark) { return is_its(mark.body, "target"); });
    erased_["dead_letters"] += remove_all({.table = Table::dead_letters}, [&](const Record& letter) {
      return is_in_dataset(DeadLetter::from_json(letter.body));
    });
  }

  void erase_documents(const std::vector<std::string>& ids) {
    for (const Table table : {Table::claims, Table::origins})
      env_.store.find(table, By::prefix, map_to(ids, document_key),
                      [&](const auto& found) { remove(table, found); });
    env_.store.find(Table::history, By::link, ids, [&](const auto& found) { remove(Table::history, found); });
    remove(Table::sightings,
           map_to(ids, [](const std::string& id) { return later_sightings::id_for(sighting_key(id)); }));
    remove(Table::marks, map_to(ids, baseline_id));
    remove(Table::marks, map_to(ids, [](const std::string& id) { return DocumentMark{id}.to_record().id; }));
    remove(Table::shelf, map_to(ids, shelf_id));
    erased_["documents"] += remove(Table::documents, ids);
  }

  std::vector<Operation> retractions() {
    std::vector<Operation> found;
    for_each_record(
        env_.store, {.table = Table::operations, .list = std::string(operation::kRetractions)},
        [&](const Record& record) {
          Operation retraction = Operation::from_record(record);
          if (std::ranges::count(array_at(retraction.details, "datasets"), json::value(dataset_)) > 0)
            found.push_back(std::move(retraction));
        });
    return found;
  }

  // One that reached into other datasets too goes on holding there.
  void erase_retractions() {
    for (const Operation& retraction : retractions()) {
      if (array_at(retraction.details, "datasets").size() == 1) {
        drop_operation(env_, retraction.id);
        ++erased_["retractions"];
        continue;
      }
      Plan rest;
      for_each_record(env_.store, {.table = Table::shelf}, [&](const Record& shelved) {
        if (string_at(shelved.body, "went_with") == retraction.id)
          rest.add({{"went", string_at(shelved.body, "id")}});
      });
      rest.store(env_, retraction.id);
      weed_plan(env_, retraction.id, [&](const Document& entry) {
        return string_at(entry, "dataset") == dataset_ || documents_.contains(string_at(entry, "document")) ||
               documents_.contains(string_at(entry, "went")) ||
               documents_.contains(string_at(object_at(entry, "record"), "output"));
      });
      change_operation(env_, retraction.id, [&](Operation& stored) {
        for (const std::string_view list : {"datasets", "ids", "removed_ids", "stayed_ids"}) {
          json::array kept;
          for (const auto& each : array_at(stored.details, list)) {
            if (list == "datasets" ? each != json::value(dataset_) : !documents_.contains(each.as_string()))
              kept.push_back(each);
          }
          if (stored.details.contains(list)) stored.details[list] = std::move(kept);
        }
        return true;
      });
    }
  }

  std::int64_t remove(Table table, std::vector<std::string> ids) {
    std::int64_t count = 0;
    for (int round = 0; !ids.empty(); ++round) {
      if (round == kMostRounds) throw_contended(table_name(table));
      for_each_stored(env_.store, table, std::exchange(ids, {}), [&](const std::vector<Record>& records) {
        // Once another process has finished, what is there has been stored since.
        if (!is_still_wanted(env_, erasure_)) return;
        remove_records(env_.store, table, records);
        for (const Record& record : records) ids.push_back(record.id);
      });
      if (round == 0) count = std::ssize(ids);
    }
    return count;
  }

  std::int64_t remove_all(Query query, const std::function<bool(const Record&)>& is_picked) {
    std::int64_t count = 0;
    query.limit = kPageRecords;
    for_each_page(env_.store, query, [&](std::vector<Record>& records) {
      std::erase_if(records, std::not_fn(is_picked));
      return count += remove(query.table, map_to(records, &Record::id)), true;
    });
    return count;
  }

  const Env& env_;
  const Operation& erasure_;
  const std::string dataset_;
  Counts& erased_;
  TemporarySet documents_;
  TemporarySet named_traces_;
  TemporarySet traces_;
};

}  // namespace

Document carry_out_erasure(const Env& env, const Operation& erasure) {
  Counts erased{{"documents", 0}, {"traces", 0}, {"dead_letters", 0}, {"retractions", 0}};
  for (int round = 0; round < kMostErasingRounds && Erasing(env, erasure, erased).run(); ++round) {
  }
  drop_operation(env, erasure.id);
  Document counts(erased.begin(), erased.end());
  return counts;
}

}  // namespace starflow
