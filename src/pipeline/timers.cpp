#include "pipeline/timers.hpp"

#include "model/json.hpp"
#include "pipeline/insurance.hpp"
#include "pipeline/records.hpp"

namespace starflow {

Record timer_record(Timer timer, Millis now) {
  timer.action["at"] = timer.due;
  timer.action["wait"] = std::max<Millis>(timer.due - now, 0);
  return {.id = std::move(timer.id), .body = std::move(timer.action)};
}

void set_timers(const Env& env, std::vector<Timer> timers) {
  std::vector<Record> records;
  records.reserve(timers.size());
  for (auto& timer : timers) records.push_back(timer_record(std::move(timer), env.clock.now()));
  put_records(env.store, Table::timers, records);
  for (const auto& record : records) env.monitor.timer_set(integer_at(record.body, "at"));
}

void fire_timers(const Env& env) {
  std::vector<Record> policies;
  env.store.transaction([&] {
    std::vector<Record> alarms;
    std::vector<Message> messages;
    for (auto& timer :
         env.store.list({.table = Table::timers, .until = env.clock.now(), .limit = kTimerBatch}).records) {
      if (is_policy(timer)) {
        policies.push_back(std::move(timer));
        continue;
      }
      messages.push_back({.key = std::string(string_at(timer.body, "queue")),
                          .body = std::string(string_at(timer.body, "body"))});
      alarms.push_back(std::move(timer));
    }
    if (!messages.empty()) env.bus.publish(messages);
    remove_records(env.store, Table::timers, alarms);
  });
  for (auto& policy : policies) settle_policy(env, std::move(policy));
}

std::optional<Millis> first_due(const Env& env, Table table) {
  const Page page = env.store.list({.table = table, .limit = 1});
  if (page.records.empty()) return std::nullopt;
  return integer_at(page.records.front().body, "at");
}

void pull_back(const Env& env, Table table) {
  const Millis now = env.clock.now();
  for_each_page(
      env.store, {.table = table, .from = now, .limit = kTimerBatch}, [&](std::vector<Record>& records) {
        const auto latest = [&](const Record& record) { return now + integer_at(record.body, "wait"); };
        // Servers' clocks differ a little, and that is no jump.
        std::erase_if(records, [&](const Record& record) {
          return integer_at(record.body, "at") <= latest(record) + 1000;
        });
        for (auto& record : records) {
          record.body["at"] = latest(record);
          if (table == Table::schedules && record.body.contains("last")) {
            record.body["due"] = latest(record);
            record.body["last"] = now;
          }
        }
        put_records(env.store, table, records);
        return true;
      });
}

}  // namespace starflow
