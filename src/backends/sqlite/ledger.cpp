#include "backends/sqlite/ledger.hpp"

#include <fmt/core.h>

#include <utility>

#include "backends/sqlite/packed_body.hpp"
#include "backends/sqlite/packed_text.hpp"
#include "model/json.hpp"

namespace starflow::sqlite {
namespace {

/// Like operator[], without a copy of a key that is there.
template <class Map>
auto& ledger_entry(Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

Document stored_tally(Connection& connection, const PackedText& trace) {
  auto row = connection.prepare("SELECT sums FROM tallies WHERE trace = ?");
  return row.with(Bytes(trace)).next_row() ? unpack_body(row.text(0)) : Document();
}

}  // namespace

Counts read_tally(Connection& connection, std::string_view trace) {
  Counts counts;
  for (const auto& sum : stored_tally(connection, PackedText(trace)))
    counts.emplace(sum.key(), sum.value().as_int64());
  return counts;
}

Ledger::Sequence& Ledger::sequence(std::string_view table) {
  if (const auto found = sequences_.find(table); found != sequences_.end()) return found->second;
  auto row =
      writer_.prepare(fmt::format("SELECT ifnull((SELECT max(seq) FROM {0}), 0), ifnull((SELECT last FROM "
                                  "sequences WHERE name = '{0}'), 0)",
                                  table));
  row.next_row();
  const Sequence found{.last = std::max(row.integer(0), row.integer(1)), .was_saved = row.integer(1) > 0};
  return sequences_.emplace(table, found).first->second;
}

void Ledger::Sums::add(std::string_view name, std::int64_t change) {
  const auto known = std::ranges::find_if(changes, [&](const auto& each) { return each.first == name; });
  (known != changes.end() ? *known : changes.emplace_back(name, 0)).second += change;
}

Ledger::Sums& Ledger::sums_of(std::string_view trace) { return ledger_entry(sums_, trace); }

void Ledger::add_to_queue(std::string_view queue, std::int64_t change) {
  ledger_entry(queues_, queue) += change;
}

void Ledger::flush() {
  for (auto& [table, sequence] : sequences_) {
    if (sequence.must_save)
      writer_.prepare("REPLACE INTO sequences VALUES(?, ?)").with(table, sequence.last).run();
    sequence.was_saved = std::exchange(sequence.must_save, false) || sequence.was_saved;
  }
  for (const auto& [queue, change] : queues_) {
    if (change == 0) continue;
    writer_.prepare("INSERT OR IGNORE INTO queues VALUES(?1, ?2) ON CONFLICT DO UPDATE SET size = size + ?2")
        .with(queue, change)
        .run();
  }
  queues_.clear();
  flush_sums();
  postings_.flush();
}

void Ledger::flush_sums() {
  std::string body;
  for (const auto& [trace, sums] : sums_) {
    const PackedText name(trace);
    Document tally = stored_tally(writer_, name);
    for (const auto& [sum, change] : sums.changes) {
      const std::int64_t value = integer_at(tally, sum) + change;
      value == 0 ? void(tally.erase(sum)) : void(tally[sum] = value);
    }
    if (tally.empty()) {
      writer_.prepare("DELETE FROM tallies WHERE trace = ?").with(Bytes(name)).run();
      continue;
    }
    body.clear();
    append_packed_body(body, tally);
    writer_.prepare("INSERT OR REPLACE INTO tallies VALUES(?, ?)").with(Bytes(name), Bytes{body}).run();
  }
  sums_.clear();
}

void Ledger::discard() {
  sequences_.clear();
  sums_.clear();
  queues_.clear();
  postings_.discard();
}

}  // namespace starflow::sqlite
