#include "pipeline/timers/delays.hpp"

#include "model/json.hpp"
#include "pipeline/records/ticket.hpp"

namespace starflow {
namespace {

Query timed(Table table, Query query) {
  query.table = table;
  if (table == Table::steps) query.list = kDelayedSteps;
  return query;
}

}  // namespace

void queue_due_steps(const Env& env) {
  env.store.transaction([&] {
    for_each_step(env, timed(Table::steps, {.until = env.clock.now()}), [&](std::vector<Step>& steps) {
      save_steps(env, map_to(steps, [](Step& step) {
                   step.due = 0;
                   step.become(StepState::open);
                   return &step;
                 }));
      return false;
    });
  });
}

std::optional<Millis> first_due(const Env& env, Table table) {
  const Page page = env.store.list(timed(table, {.limit = 1}));
  if (page.records.empty()) return std::nullopt;
  return integer_at(page.records.front().body, "at");
}

void pull_back(const Env& env, Table table) {
  const Millis now = env.clock.now();
  for_each_page(
      env.store, timed(table, {.from = now, .limit = kPageRecords}), [&](std::vector<Record>& records) {
        const auto latest = [&](const Record& record) { return now + integer_at(record.body, "wait"); };
        // Servers' clocks differ a little, and that is no jump.
        std::erase_if(records, [&](const Record& record) {
          return integer_at(record.body, "at") <= latest(record) + 1000;
        });
        for (auto& record : records) {
          record.body["at"] = latest(record);
          if (table == Table::steps || record.body.contains("last")) record.body["due"] = latest(record);
          if (record.body.contains("last")) record.body["last"] = now;
        }
        put_records(env.store, table, records);
        return true;
      });
}

}  // namespace starflow
