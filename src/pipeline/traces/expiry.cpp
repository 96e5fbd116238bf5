#include "pipeline/traces/expiry.hpp"

#include "model/json.hpp"
#include "pipeline/dispatch/claims.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/records/dead_letter.hpp"
#include "pipeline/records/first_retraction.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/records/trace.hpp"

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

void remove_steps(const Env& env, const Trace& trace, const std::vector<Step>& steps) {
  std::vector<std::string> ids = map_to(steps, &Step::claim_id);
  if (trace.is_request()) std::ranges::copy(map_to(steps, private_claim_id), std::back_inserter(ids));
  std::vector<Record> owned;
  for (const Claim& claim : load_claims(env, ids)) {
    if (claim.owner == trace.id) owned.push_back({claim.id, claim.rev});
  }
  remove_records(env.store, Table::claims, owned);
  remove_records(env.store, Table::steps, map_to(steps, [](const Step& step) {
                   return Record{step.id, step.rev};
                 }));
}

void expire_trace(const Env& env, const Record& record, Millis cutoff) {
  const Trace trace = Trace::from_record(record);
  const Query visits{.table = Table::visits, .prefix = step_id_in(trace.id, ""), .limit = kPageRecords};
  // A restore may have to continue it.
  bool needed = trace.end.empty() || (trace.cancelled && InForce(env).has_any(trace.void_by));
  for_each_step(env, steps_of_trace(trace.id), [&](const std::vector<Step>& steps) {
    needed = needed ||
             std::ranges::any_of(steps, [&](const Step& step) { return is_still_needed(env, step, cutoff); });
    return !needed;
  });
  for_each_page(env.store, visits, [&](const std::vector<Record>& page) {
    needed = needed || std::ranges::any_of(
                           page, [&](const Record& visit) { return integer_at(visit.body, "at") > cutoff; });
    return !needed;
  });
  if (needed) return;
  for_each_step(env, steps_of_trace(trace.id), [&](std::vector<Step>& steps) {
    // The trace may have been woken since it was looked at.
    std::erase_if(steps, [&](const Step& step) { return step.changed > cutoff && (needed = true); });
    remove_steps(env, trace, steps);
    return !needed;
  });
  if (needed) return;
  for_each_page(env.store, visits, [&](const std::vector<Record>& page) {
    return remove_records(env.store, Table::visits, page), true;
  });
  remove_records(env.store, Table::traces, {record});
}

// A document that was posted again keeps its mark, for its life. And while a trace from the deleted one is
// kept, the mark keeps a new post out of that trace.
void expire_deletion(const Env& env, const Record& record) {
  DocumentMark mark = DocumentMark::from_record(record);
  const bool is_stored = get_one(env.store, Table::documents, mark.document_id).has_value();
  const Query traces{.table = Table::traces, .link = mark.document_id, .limit = 1};
  if (!is_stored && !env.store.list(traces).records.empty()) return;
  for (const Table table : {Table::claims, Table::origins}) forget_earlier_lives(env, mark, table);
  mark.list.clear();
  if (!is_stored) return remove_records(env.store, Table::marks, {record});
  put_records(env.store, Table::marks, {mark.to_record()});
}

// A field is given back by the history of the document that it was reverted in.
void spare_what_a_restore_needs(const Env& env, std::vector<Record>& history) {
  if (!has_had_retractions(env)) return;
  std::set<std::string> ids;
  for (const Record& record : history) ids.emplace(string_at(record.body, "link"));
  InForce in_force(env);
  std::set<std::string> reverted;
  for_each_found(env.store, Table::history, By::link, std::vector(ids.begin(), ids.end()),
                 [&](const std::vector<Record>& records) {
                   for (const Revision& revision : map_to(records, Revision::from_record)) {
                     if (revision.kind == revised::kReverted && !revision.retraction.empty() &&
                         in_force.has(revision.retraction))
                       reverted.insert(revision.document_id);
                   }
                 });
  std::erase_if(history, [&](const Record& record) {
    return reverted.contains(std::string(string_at(record.body, "link")));
  });
}

}  // namespace

Millis own_events_since(const Env& env) {
  const std::string mark = "own-events";
  if (const auto record = get_one(env.store, Table::marks, mark)) return integer_at(record->body, "at");
  const bool inherited =
      env.bus.shared() && !env.store.list({.table = Table::events, .limit = 1}).records.empty();
  const Millis since = inherited ? env.clock.now() - 1000 : 0;
  put_records(env.store, Table::marks, {{.id = mark, .body = {{"at", since}}}});
  return since;
}

void expire(const Env& env, const std::function<bool()>& interrupted) {
  const Millis now = env.clock.now();
  const auto each_old = [&](Table table, std::string_view list,
                            const std::function<void(const Record&)>& remove) {
    const Query old{.table = table,
                    .list = std::string(list),
                    .until = now - env.settings.keep_traces,
                    .limit = kExpiryBatch};
    for_each_page(env.store, old, [&](const std::vector<Record>& records) {
      env.store.transaction([&] {
        for (const auto& record : records) {
          if (!interrupted()) remove(record);
        }
      });
      return !interrupted();
    });
  };
  if (const Millis keep = env.settings.keep_traces; keep > 0) {
    each_old(Table::traces, {}, [&](const Record& trace) { expire_trace(env, trace, now - keep); });
    each_old(Table::marks, kDeletedMarks, [&](const Record& mark) { expire_deletion(env, mark); });
    each_old(Table::marks, kRequestMarks, [&](const Record& mark) {
      if (load_trace(env, std::string(string_at(mark.body, "trace"))).id.empty())
        remove_records(env.store, Table::marks, {mark});
    });
  }
  const auto remove_old = [&](Table table, Millis from, Millis keep) {
    if (keep == 0 || from > now - keep) return;
    for_each_page(env.store, {.table = table, .from = from, .until = now - keep, .limit = kPageRecords},
                  [&](std::vector<Record>& records) {
                    if (table == Table::history) spare_what_a_restore_needs(env, records);
                    return remove_records(env.store, table, records), !interrupted();
                  });
  };
  remove_old(Table::history, 0, env.settings.keep_history);
  if (env.settings.keep_events > 0)
    remove_old(Table::events, own_events_since(env), env.settings.keep_events);
}

}  // namespace starflow
