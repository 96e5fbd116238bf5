#include "support/memory_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

/// Time, then order of insertion.
using Place = std::pair<Millis, std::int64_t>;

bool passes_filters(const Query& query, const Keys& keys) {
  return keys.match(query) && query.from.value_or(keys.at) <= keys.at &&
         keys.at <= query.until.value_or(keys.at);
}

std::string cursor_at(Table table, const Place& place) {
  return fmt::format("{}_{}_{}", place.first, place.second, table_name(table));
}

std::optional<Place> place_after(const Query& query) {
  if (query.after.empty()) return std::nullopt;
  Place place;
  std::istringstream text(query.after);
  (text >> place.first).ignore() >> place.second;
  if (cursor_at(query.table, place) != query.after) throw Invalid("after is not a cursor of this list");
  return place;
}

}  // namespace

std::vector<std::optional<Record>> MemoryStore::get(Table table, std::span<const std::string> ids) {
  const std::lock_guard lock(mutex_);
  const auto& rows = rows_of(table);
  std::vector<std::optional<Record>> records(ids.size());
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (const auto found = rows.find(ids[index]); found != rows.end()) records[index] = found->second.record;
  }
  return records;
}

std::size_t MemoryStore::count_fitting(Table table, std::span<const std::string> ids) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < ids.size() && bytes < kPageBytes; ++count) {
    if (const auto record = get(table, ids.subspan(count, 1)).front()) bytes += to_json(record->body).size();
  }
  return count;
}

std::vector<Written> MemoryStore::put(Table table, std::span<const Write> writes) {
  const std::lock_guard lock(mutex_);
  std::vector<Written> results;
  results.reserve(writes.size());
  for (const auto& write : writes) results.push_back(apply(table, write));
  return results;
}

Written MemoryStore::apply(Table table, const Write& write) {
  auto& rows = rows_of(table);
  auto found = rows.find(write.id);
  const bool fits = found == rows.end() ? write.rev.empty() && write.body != nullptr
                                        : write.rev == found->second.record.rev;
  if (!fits) return {.status = Written::Status::conflict};
  ++writes_;
  if (is_followed(table)) history_[table].emplace_back(write.id);
  if (found == rows.end()) {
    found = rows.emplace(write.id, Row{.record = {.id = std::string(write.id)}, .seq = writes_}).first;
  }
  auto& row = found->second;
  add_counts(table, row, -1);
  auto rev = fmt::format("{}-{:016x}", ++row.generation, writes_);
  if (write.body == nullptr) {
    deleted_.emplace(table, write.id);
    rows.erase(found);
  } else {
    row.record.rev = rev;
    row.record.body = *write.body;
    row.keys = keys_of(table, row.record.body);
    add_counts(table, row, 1);
  }
  return {.rev = std::move(rev), .id_reused = deleted_.contains({table, std::string(write.id)})};
}

void MemoryStore::add_counts(Table table, const Row& row, std::int64_t sign) {
  if (!is_tallied(table) || row.keys.trace.empty()) return;
  const auto& counts = object_at(row.record.body, "counts");
  for (const auto& count : counts) {
    const std::string_view name = count.key();
    auto& sums = sums_[std::string(row.keys.trace).append(name.starts_with('@') ? name : "")];
    const auto sum = sums.emplace(name.starts_with('@') ? kAccountSum : name, 0).first;
    sum->second += sign * integer_at(counts, count.key());
    if (sum->second == 0) sums.erase(sum);
  }
}

Page MemoryStore::list(const Query& query) {
  if (query.limit == 0) throw Invalid("limit must be at least 1");
  const auto after = place_after(query);
  const bool timed = is_in_time_order(query);
  const auto precedes = [backward = timed && query.newest_first](const Place& left, const Place& right) {
    return backward ? right < left : left < right;
  };

  const std::lock_guard lock(mutex_);
  const auto& rows = rows_of(query.table);
  std::vector<std::pair<Place, const Record*>> found;
  for (auto at = rows.lower_bound(query.prefix); at != rows.end() && at->first.starts_with(query.prefix);
       ++at) {
    const auto& row = at->second;
    const Place place{timed ? row.keys.at : 0, row.seq};
    if (passes_filters(query, row.keys) && (!after || precedes(*after, place)))
      found.emplace_back(place, &row.record);
  }
  std::sort(found.begin(), found.end(),
            [&](const auto& left, const auto& right) { return precedes(left.first, right.first); });

  Page page;
  std::size_t bytes = 0;
  for (const auto& [place, record] : found) {
    page.records.push_back(*record);
    if (page.records.size() == found.size()) break;
    bytes += to_json(record->body).size();
    if (page.records.size() == query.limit || bytes >= kPageBytes) {
      page.next = cursor_at(query.table, place);
      break;
    }
  }
  return page;
}

void MemoryStore::find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) {
  const std::set<std::string_view> wanted(keys.begin(), keys.end());
  const auto is_wanted = [&](std::string_view key) { return !key.empty() && wanted.contains(key); };
  std::vector<std::string> ids;
  std::unique_lock lock(mutex_);
  for (const auto& [id, row] : rows_of(table)) {
    if (by == By::parent  ? std::ranges::any_of(row.keys.parents, is_wanted)
        : by == By::link  ? std::ranges::any_of(row.keys.links, is_wanted)
        : by == By::trace ? is_wanted(row.keys.trace)
                          : is_wanted(std::string_view(id).substr(0, id.find('-') + 1)))
      ids.push_back(id);
  }
  lock.unlock();
  if (!ids.empty()) visit(ids);
}

std::vector<std::string> MemoryStore::lists(Table table) {
  const std::lock_guard lock(mutex_);
  std::set<std::string> names;
  for (const auto& [id, row] : rows_of(table)) names.emplace(row.keys.list);
  names.erase("");
  return {names.begin(), names.end()};
}

Changes MemoryStore::changes(Table table, const std::string& after, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  const auto& history = history_[table];
  std::size_t place = std::strtoul(after.c_str(), nullptr, 10);
  if (place > history.size() || (!after.empty() && after != std::to_string(place)))
    return {.is_foreign = true};
  Changes changes;
  for (std::size_t bytes = 0; place < history.size() && changes.records.size() < limit && bytes < kPageBytes;
       ++place) {
    const auto found = rows_of(table).find(history[place]);
    changes.records.push_back(found == rows_of(table).end() ? Record{history[place]} : found->second.record);
    bytes += to_json(changes.records.back().body).size();
  }
  changes.next = std::to_string(place);
  changes.left = static_cast<std::int64_t>(history.size() - place);
  return changes;
}

std::vector<Counts> MemoryStore::tally(std::span<const std::string> traces) {
  const std::lock_guard lock(mutex_);
  std::vector<Counts> tallies;
  for (const auto& trace : traces) {
    const auto found = sums_.find(trace);
    tallies.push_back(found == sums_.end() ? Counts() : found->second);
  }
  return tallies;
}

}  // namespace starflow
