#include "search/expiry.hpp"

#include <set>

#include "model/json.hpp"
#include "ports/records.hpp"
#include "search/node.hpp"

namespace starflow::search {
namespace {

struct Suspects {
  std::int64_t last = 0;
  std::set<std::string> record_ids;
};

Suspects suspects_after(sqlite::Connection& index, std::int64_t n) {
  Suspects suspects;
  auto rows = index.prepare(
      "SELECT n, key, first_record, later <> '' FROM nodes INDEXED BY nodes_gone "
      "WHERE bytes = 0 AND (first_record <> '' OR later <> '') AND n > ? ORDER BY n LIMIT 500");
  for (rows.with(n); rows.next_row();) {
    suspects.last = rows.integer(0);
    if (!rows.text(2).empty()) suspects.record_ids.emplace(rows.text(2));
    if (rows.integer(3) != 0) suspects.record_ids.insert(later_sightings::id_for(rows.integer(1)));
  }
  return suspects;
}

// The shelf_prefix of each of its documents that is retracted, and will want its sightings back.
std::set<std::string> shelved_among(Store& store, sqlite::Connection& index, Record record) {
  std::vector<std::string> prefixes;
  const auto note = [&](std::int64_t key, const json::array& /*sources*/) {
    if (!Node::find(index, key, {}).is_stored()) prefixes.push_back(shelf_prefix(key));
    return true;
  };
  record.id.starts_with(first_sightings::kPrefix) ? first_sightings::filter(record.body, note)
                                                  : note(later_sightings::key_of(record.id), {});
  std::set<std::string> shelved;
  store.find(Table::shelf, By::prefix, prefixes, [&](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) shelved.insert(id.substr(0, id.find('-') + 1));
  });
  return shelved;
}

// Returns whether all that it says is of stored documents now. It may be changed or removed for that.
bool weed(Store& store, sqlite::Connection& index, Record& record, Millis until) {
  const bool has_firsts = record.id.starts_with(first_sightings::kPrefix);
  if (integer_at(record.body, has_firsts ? "at" : "last") > until) return false;
  const Document before = record.body;
  const auto shelved = shelved_among(store, index, record);
  const auto is_needed = [&](std::int64_t key, const json::array& /*sources*/) {
    const Node node = Node::find(index, key, {});
    return (node.is_stored() || shelved.contains(shelf_prefix(key))) &&
           (!has_firsts || node.first_record == record.id);
  };
  const bool stays = has_firsts ? first_sightings::filter(record.body, is_needed)
                                : is_needed(later_sightings::key_of(record.id), {});
  if (stays && record.body == before) return shelved.empty();
  const Write write{record.id, record.rev, stays ? &record.body : nullptr};
  return store.put(Table::sightings, std::span(&write, 1)).front().stored() && shelved.empty();
}

}  // namespace

// A sighting is written after its document. So one that was read before the index caught up, and whose
// document the index then lacks, is of a deleted one.
void expire_sightings(Index& index, Millis until, const GiveUp& give_up) {
  for (std::int64_t passed = 0; !give_up();) {
    Suspects suspects;
    index.read_on(give_up, [&](sqlite::Connection& file, Recent& /*recent*/) {
      suspects = suspects_after(file, passed);
    });
    if (suspects.record_ids.empty()) return;
    const std::vector ids(suspects.record_ids.begin(), suspects.record_ids.end());
    auto records = get_records(index.store(), Table::sightings, ids);
    index.write(give_up, [&](sqlite::Connection& file) {
      index.store().transaction([&] {
        for (std::size_t i = 0; i < ids.size(); ++i) {
          if (auto& record = records[i]; record && !weed(index.store(), file, *record, until))
            suspects.record_ids.erase(ids[i]);
        }
      });
      for (const auto& id : suspects.record_ids) {
        file.prepare(
                "UPDATE nodes INDEXED BY nodes_gone SET first_at = 0, first_record = '', first_by = '' "
                "WHERE n > ? AND n <= ? AND bytes = 0 AND (first_record <> '' OR later <> '') AND "
                "first_record = ?")
            .with(passed, suspects.last, id)
            .run();
      }
      file.prepare(
              "DELETE FROM nodes WHERE n > ? AND n <= ? AND bytes = 0 AND first_record = '' AND later = '' "
              "AND "
              "NOT EXISTS (SELECT 1 FROM edges WHERE edges.n = nodes.n)")
          .with(passed, suspects.last)
          .run();
    });
    passed = suspects.last;
  }
}

}  // namespace starflow::search
