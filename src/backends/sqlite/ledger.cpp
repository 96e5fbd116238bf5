#include "backends/sqlite/ledger.hpp"

#include <fmt/core.h>

#include <utility>

namespace starflow::sqlite {
namespace {

/// Like operator[], without a copy of a key that is there.
template <class Map>
auto& ledger_entry(Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

}  // namespace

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

void Ledger::add_to_sum(std::string_view trace, std::string_view name, std::int64_t change) {
  ledger_entry(ledger_entry(sums_, trace), name) += change;
}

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
}

void Ledger::flush_sums() {
  if (sums_.empty()) return;
  auto add = writer_.prepare(
      "INSERT OR IGNORE INTO sums VALUES(?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = value + ?3");
  auto drop_zero = writer_.prepare("DELETE FROM sums WHERE trace = ? AND name = ? AND value = 0");
  for (const auto& [trace, changes] : sums_) {
    for (const auto& [name, change] : changes) {
      if (change == 0) continue;
      add.with(trace, name, change).run();
      drop_zero.with(trace, name).run();
    }
  }
  sums_.clear();
}

void Ledger::discard() {
  sequences_.clear();
  sums_.clear();
  queues_.clear();
}

}  // namespace starflow::sqlite
