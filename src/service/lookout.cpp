#include "service/lookout.hpp"

#include <fmt/core.h>

#include "items/discretion.hpp"
#include "model/json.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/records/ticket.hpp"

namespace starflow {

std::vector<Stall> Lookout::look() {
  std::vector<Stall> found;
  look_at_queues(found);
  for (const Table table : {Table::steps, Table::schedules}) look_at_timers(table, found);
  return found;
}

// A queue with a consumer is moving, waits for its actor, or is reported by that consumer.
void Lookout::look_at_queues(std::vector<Stall>& found) const {
  const std::string prefix = step_queue("");
  for (const std::string& list : env_.store.lists(Table::steps)) {
    if (!list.starts_with(prefix) && !list.starts_with(kWaitingFor)) continue;
    const std::string actor = list.substr(list.starts_with(prefix) ? prefix.size() : kWaitingFor.size());
    const std::string queue = step_queue(actor);
    const LocalActor* local = env_.actors.find(actor);
    if ((local != nullptr && may_run_here(env_.settings, local)) || env_.bus.has_consumers(queue)) continue;
    found.push_back(
        {queue, stall::kNoActor,
         fmt::format("steps wait for the actor {}, which no process runs; enable it, or cancel their traces",
                     actor)});
  }
}

// Timers that are merely behind have another first one at each look.
void Lookout::look_at_timers(Table table, std::vector<Stall>& found) {
  const Page overdue = env_.store.list({.table = table,
                                        .list = std::string(table == Table::steps ? kDelayedSteps : ""),
                                        .until = env_.clock.now(),
                                        .limit = 1});
  const std::string first = overdue.records.empty() ? "" : overdue.records[0].id + overdue.records[0].rev;
  if (std::exchange(most_overdue_[table], first) != first || first.empty()) return;
  found.push_back({table == Table::steps ? "timers" : "schedules", stall::kOverdue,
                   fmt::format("one has been due since {}, and no process fires it; look for one that hangs",
                               format_time(integer_at(overdue.records[0].body, "at")))});
}

std::vector<Stall> troubled_queues(Bus& bus) {
  const auto troubles = bus.troubles();
  return map_to(troubles, [](const auto& trouble) {
    return Stall{trouble.first, stall::kQueue, trouble.second};
  });
}

}  // namespace starflow
