#include "pipeline/support/moves.hpp"

#include <fmt/core.h>

#include "items/wire.hpp"
#include "model/error.hpp"
#include "model/merge.hpp"
#include "model/text.hpp"
#include "pipeline/records/origin.hpp"
#include "ports/log.hpp"
#include "ports/publishing.hpp"

namespace starflow {
namespace {

// Such as CouchDB's attachments, which are not in the body.
bool has_more_in_the_store(const Document& document) {
  return std::ranges::any_of(
      document, [](const auto& member) { return member.key().starts_with('_') && member.key() != "_id"; });
}

// A writer that met no record on the shelf may have stored the id anew, just after it was moved. Then the two
// are joined, under the earlier lineage.
Document joined(const Env& env, const Whereabouts& place, const Document& stored) {
  const Document& shelved = place.shelved.document;
  if (shelved.empty() || Origin::told_by(shelved).is_same_step(Origin::told_by(stored))) return stored;
  OriginOf later = first_origins(env, {&stored}).front();
  if (!later.origin.is_same_step(Origin::told_by(stored))) later.origin = Origin::told_by(stored);
  later.is_first = false;
  put_records(env.store, Table::origins, {later.to_record()});
  Document both = shelved;
  merge_finding(both, stored);
  return both;
}

std::vector<Written> write_moved(const Env& env, const std::vector<Record>& documents) {
  const auto writes = map_to(documents, [](const Record& each) {
    return Write{each.id, each.rev, &each.body};
  });
  auto results = writes.empty() ? std::vector<Written>() : env.store.put(Table::documents, writes);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].status == Written::Status::refused)
      throw Invalid(fmt::format("the store refuses to take {} back: {}", printable(documents[i].id),
                                results[i].message));
  }
  return results;
}

void in_transactions(const Env& env, const std::vector<std::string>& ids,
                     const std::function<void(std::vector<Whereabouts>&)>& visit) {
  if (!ids.empty()) env.store.transaction([&] { for_each_located(env, ids, visit); });
}

void announce_late(const Env& env, const std::vector<const Record*>& documents) {
  if (documents.empty() || !env.bus.shared()) return;
  const auto messages = map_to(documents, [](const Record* document) {
    Message message =
        document_message(kNewKey, dtype_of(document->body), to_json_with_rev(document->body, document->rev));
    return sign_as_own(message), message;
  });
  for (const auto& failure : publish_what_is_taken(env.bus, messages))
    log::warning(fmt::format("{} is restored and not announced: {}", printable(documents[failure.place]->id),
                             failure.cause));
}

}  // namespace

bool shelve(const Env& env, const std::vector<std::string>& ids, const std::string& retraction_id,
            const std::function<void()>& before_deleting) {
  std::size_t immovable = 0;
  in_transactions(env, ids, [&](std::vector<Whereabouts>& places) {
    std::vector<Record> copies;
    std::vector<Record> leaving;
    for (auto& place : places) {
      auto& [stored, shelved] = place;
      if (!stored) continue;
      if (has_more_in_the_store(stored->body)) {
        log::warning(
            fmt::format("{} stays, since it has attachments or values that would not come back whole",
                        printable(stored->id)));
        ++immovable;
        continue;
      }
      shelved.document = joined(env, place, stored->body);
      shelved.stored_rev = stored->rev;
      shelved.went_at = env.clock.now();
      if (!retraction_id.empty()) shelved.went_with = retraction_id;
      copies.push_back(shelved.to_record());
      leaving.push_back({stored->id, stored->rev});
    }
    const auto results = put_records(env.store, Table::shelf, copies);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].stored()) leaving[i].id.clear();
    }
    std::erase_if(leaving, [](const Record& document) { return document.id.empty(); });
    before_deleting();
    remove_records(env.store, Table::documents, leaving);
  });
  return immovable < ids.size();
}

std::vector<std::string> put_back(const Env& env, const std::vector<std::string>& ids) {
  std::vector<std::string> stored;
  in_transactions(env, ids, [&](std::vector<Whereabouts>& places) {
    std::vector<Record> documents;
    for (auto& place : places) {
      if (place.is_retracted())
        documents.push_back({stored.emplace_back(place.id()), {}, std::move(place.shelved.document)});
    }
    write_moved(env, documents);
  });
  return stored;
}

bool clear_shelf(const Env& env, const std::vector<std::string>& ids) {
  bool is_clear = true;
  in_transactions(env, ids, [&](std::vector<Whereabouts>& places) {
    InForce in_force(env);
    std::vector<Record> rewrites;
    std::vector<Record> records;
    std::vector<const Record*> unannounced;
    for (const auto& place : places) {
      const auto& [stored, shelved] = place;
      is_clear = is_clear && !place.is_retracted() && !in_force.has_any(shelved.bars);
      if (shelved.rev.empty()) continue;
      records.push_back({shelf_id(place.id()), shelved.rev});
      if (!stored || shelved.document.empty()) continue;
      if (shelved.is_unannounced) unannounced.push_back(&*stored);
      // Whoever wrote the record may yet delete that revision, and the document would then be nowhere.
      if (Document whole = joined(env, place, stored->body);
          stored->rev == shelved.stored_rev || whole != stored->body)
        rewrites.push_back({stored->id, stored->rev, std::move(whole)});
    }
    is_clear = is_clear && std::ranges::all_of(write_moved(env, rewrites), &Written::stored);
    if (!is_clear) return;
    announce_late(env, unannounced);
    const auto removals = map_to(records, [](const Record& record) { return Write{record.id, record.rev}; });
    is_clear =
        removals.empty() || std::ranges::all_of(env.store.put(Table::shelf, removals), &Written::stored);
  });
  return is_clear;
}

}  // namespace starflow
