#include "simulation/world.hpp"

#include <fmt/core.h>

#include <numeric>

#include "model/json.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow::sim {
namespace {

std::string gist_of(Table table, const Write& write) {
  if (write.body == nullptr) return fmt::format("{} removed", write.id);
  const Document& body = *write.body;
  if (table == Table::steps) {
    return fmt::format("{} {}({}) {} depth {} {} {}", string_at(body, "trace"), string_at(body, "actor"),
                       string_at(body, "on"), string_at(body, "state"),
                       integer_at(object_at(body, "lineage"), "depth"), string_at(body, "owner"),
                       to_json(object_at(body, "counts")));
  }
  if (table == Table::claims || table == Table::traces || table == Table::marks || table == Table::shelf ||
      table == Table::origins || table == Table::operations)
    return fmt::format("{} {}", write.id, to_json(body));
  return table == Table::documents ? to_json(body) : std::string(write.id);
}

}  // namespace

Written World::land(Table table, const Write& write, const std::string& server) {
  Written result = store.put(table, std::span(&write, 1)).front();
  if (!result.stored()) return result;
  note(server, table_name(table), narrate_ ? gist_of(table, write) : result.rev);
  if (write.body == nullptr) return result;
  if (table == Table::steps || table == Table::visits) count(table, write.id, *write.body);
  // Only a cancel or a continue rewrites a record without its end.
  if (table == Table::traces && !write.rev.empty() && string_at(*write.body, "list") == kSteeredTraces)
    ++traces_[std::string(string_at(*write.body, "id"))].acts;
  return result;
}

void World::count(Table table, std::string_view id, const Document& body) {
  const std::string trace(string_at(body, "trace"));
  Watched& watched = traces_[trace];
  const Document& counts = object_at(body, "counts");
  const Document before = std::exchange(counted_[{table, std::string(id)}], counts);
  Counts& sums = watched.shards.at(std::accumulate(id.begin(), id.end(), std::size_t{0}) % kShards);
  for (const auto& count : before) sums[count.key()] -= count.value().as_int64();
  for (const auto& count : counts) sums[count.key()] += count.value().as_int64();
  const bool had_failed = before.contains("failed") || before.contains("failed_below");
  if (had_failed && integer_at(counts, "entries") > integer_at(before, "entries")) ++watched.acts;
  const bool is_cut = counts.contains("done") && integer_at(body, "cut") > 0;
  if (before.contains("open") && (counts.contains("cancelled") || is_cut))
    ++wasted_[std::string(id.substr(id.find('-') + 1))];
}

void World::add_shard(std::size_t shard, const std::string& trace, Counts& sums) const {
  const auto found = traces_.find(trace);
  if (found == traces_.end()) return;
  for (const auto& [name, sum] : found->second.shards.at(shard)) {
    if (sum != 0) sums[name] += sum;
  }
}

void World::violate(std::string what) {
  note("check", what);
  violations_.push_back(std::move(what));
}

void World::note(const std::string& server, std::string_view what, std::string_view detail) {
  ++happenings_;
  for (const std::string_view part : {std::string_view(server), what, detail})
    fingerprint_ = fingerprint_ * 31 + std::hash<std::string_view>()(part);
  if (narrate_) fmt::print("{} {} {}\n", server, what, detail);
}

}  // namespace starflow::sim
