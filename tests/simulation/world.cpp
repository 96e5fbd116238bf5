#include "simulation/world.hpp"

#include <fmt/core.h>

#include <numeric>

#include "model/json.hpp"

namespace starflow::sim {
namespace {

std::string gist_of(Table table, const Write& write) {
  if (write.body == nullptr) return "removed";
  const Document& body = *write.body;
  if (table == Table::steps) {
    return fmt::format("{} {}({}) {} depth {} {} {}", string_at(body, "trace"), string_at(body, "actor"),
                       string_at(body, "input_id"), string_at(body, "state"),
                       integer_at(object_at(body, "lineage"), "depth"), string_at(body, "owner"),
                       to_json(object_at(body, "counts")));
  }
  if (table == Table::claims || table == Table::traces) return fmt::format("{} {}", write.id, to_json(body));
  // Some timers' ids are random.
  return table == Table::timers ? std::string(string_at(body, "body")) : std::string(write.id);
}

}  // namespace

Written World::land(Table table, const Write& write, const std::string& server) {
  Written result = store.put(table, std::span(&write, 1)).front();
  if (!result.stored()) return result;
  note(server, table_name(table), narrate_ ? gist_of(table, write) : result.rev);
  if (write.body == nullptr) return result;
  if (table == Table::steps || table == Table::reaches) count(table, write.id, *write.body);
  if (table == Table::traces && flag_at(*write.body, "resuming"))
    restart(std::string(string_at(*write.body, "id")));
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
  watched.open += integer_at(counts, "open") - integer_at(before, "open");

  // A trace does not wait for a step that another owns, and runs again if it has to take that one up.
  if (before.contains("shared") && !counts.contains("shared")) restart(trace);
  if (watched.ended && counts.contains("open")) {
    violate(fmt::format("ended early: trace {} opens {} on {} after its end was reported", trace,
                        string_at(body, "actor"), string_at(body, "input_id")));
  }
}

void World::add_shard(std::size_t shard, const std::string& trace, Counts& sums) const {
  const auto found = traces_.find(trace);
  if (found == traces_.end()) return;
  for (const auto& [name, sum] : found->second.shards.at(shard)) {
    if (sum != 0) sums[name] += sum;
  }
}

void World::restart(const std::string& trace) {
  ++traces_[trace].restarts;
  traces_[trace].ended = false;
}

void World::declare_ended(const std::string& trace) {
  Watched& watched = traces_[trace];
  if (!watched.ended) note("observer", "ended", trace);
  watched.ended = true;
  if (watched.open > 0) violate(fmt::format("ended early: trace {} has {} open steps", trace, watched.open));
}

void World::violate(std::string what) {
  note("check", what);
  violations_.push_back(std::move(what));
}

void World::note(const std::string& server, std::string_view what, std::string_view detail) {
  for (const std::string_view part : {std::string_view(server), what, detail})
    fingerprint_ = fingerprint_ * 31 + std::hash<std::string_view>()(part);
  if (narrate_) fmt::print("{} {} {}\n", server, what, detail);
}

}  // namespace starflow::sim
