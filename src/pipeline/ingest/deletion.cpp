#include "pipeline/ingest/deletion.hpp"

#include "items/sightings.hpp"
#include "model/error.hpp"
#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/records/revision.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/timers/schedules.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

bool save_mark(const Env& env, DocumentMark& mark) {
  const Written written = put_records(env.store, Table::marks, {mark.to_record()}).front();
  if (written.stored()) mark.rev = written.rev;
  return written.stored();
}

}  // namespace

void forget_earlier_lives(const Env& env, const DocumentMark& mark, Table table) {
  const Query all{.table = table, .prefix = document_key(mark.document_id), .limit = kPageRecords};
  for_each_page(env.store, all, [&](std::vector<Record>& records) {
    std::erase_if(records,
                  [&](const Record& record) { return !mark.outlives(string_at(record.body, "life")); });
    return remove_records(env.store, table, records), true;
  });
}

bool finish_delete(const Env& env, DocumentMark& mark) {
  if (mark.list != kDeletingMarks) return true;
  const auto schedule = get_one(env.store, Table::schedules, schedule_id(mark.document_id));
  const Write write{mark.document_id, mark.deleted_rev, nullptr};
  const Written written = env.store.put(Table::documents, std::span(&write, 1)).front();
  if (written.status == Written::Status::refused) {
    save_mark(env, mark = {mark.document_id, mark.rev, mark.earlier_hash, mark.earlier_life});
    throw Invalid("the store refuses to delete it: " + written.message);
  }
  const bool is_gone = written.stored() || !get_one(env.store, Table::documents, mark.document_id);
  if (is_gone && schedule) remove_records(env.store, Table::schedules, {*schedule});
  // Its claims stay until the mark expires, since they may hold leases.
  if (is_gone) {
    forget_earlier_lives(env, mark, Table::origins);
    forget_sightings(env.store, mark.document_id);
    remove_one(env.store, Table::marks, baseline_id(mark.document_id));
    forget_history(env, {mark.document_id});
  }
  mark.list = kDeletedMarks;
  mark.earlier_hash.clear(), mark.earlier_life.clear();
  save_mark(env, mark);
  return is_gone;
}

bool delete_document(const Env& env, const std::string& id) {
  bool found = false;
  env.store.transaction([&] {
    for (int round = 0; round < kMostRounds; ++round) {
      const auto document = get_one(env.store, Table::documents, id);
      DocumentMark mark = load_marks(env, {id}).front();
      found = found || document;
      if (document && document->rev != mark.deleted_rev) {
        mark = {id,
                mark.rev,
                {},
                hash_parts({mark.life, document->rev, std::to_string(env.clock.now())}, 12),
                std::string(kDeletingMarks),
                env.clock.now(),
                document->rev,
                mark.first_hash,
                mark.life};
        if (!save_mark(env, mark)) continue;
      }
      if (finish_delete(env, mark)) return;
    }
    throw_contended("a document");
  });
  return found;
}

void finish_deletes(const Env& env, Millis until) {
  for_each_page(env.store, {.table = Table::marks, .list = std::string(kDeletingMarks), .until = until},
                [&](std::vector<Record>& records) {
                  for (auto& record : records) {
                    try {
                      DocumentMark mark = DocumentMark::from_record(std::move(record));
                      finish_delete(env, mark);
                    } catch (const Invalid& error) {
                      log::warning(error.what());
                    }
                  }
                  return true;
                });
}

}  // namespace starflow
