#include "pipeline/timers.hpp"

#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/control.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/records.hpp"

namespace starflow {
namespace {

constexpr Millis kInsuranceDelay = 30'000;
constexpr std::size_t kTimerBatch = 1000;

Record timer_record(Timer timer, Millis now) {
  timer.action["at"] = timer.due;
  timer.action["wait"] = std::max<Millis>(timer.due - now, 0);
  return {.id = std::move(timer.id), .body = std::move(timer.action)};
}

bool is_insurance(const Record& timer) { return !timer.body.contains("queue"); }

void pay_out(const Env& env, const Record& timer) {
  if (timer.body.contains("respread")) respread(env, object_at(timer.body, "respread"));
  if (timer.body.contains("reconcile")) reconcile(env, std::string(string_at(timer.body, "reconcile")), true);
}

}  // namespace

void set_timers(const Env& env, std::vector<Timer> timers) {
  std::vector<Record> records;
  records.reserve(timers.size());
  for (auto& timer : timers) records.push_back(timer_record(std::move(timer), env.clock.now()));
  put_records(env.store, Table::timers, records);
  for (const auto& record : records) env.monitor.timer_set(integer_at(record.body, "at"));
}

void insured(const Env& env, Document action, const std::function<void()>& work) {
  const Millis now = env.clock.now();
  std::vector<Record> policy;
  policy.push_back(
      timer_record({"insurance-" + new_ulid(now), now + kInsuranceDelay, std::move(action)}, now));
  policy.front().rev = put_records(env.store, Table::timers, policy).front().rev;
  try {
    work();
  } catch (const Unavailable&) {
    // A write that stalled for this long may land after the timer has fired and found nothing.
    if (const Millis later = env.clock.now(); later >= now + kInsuranceDelay) {
      set_timers(env, {{"insurance-" + new_ulid(later), later + kInsuranceDelay, policy.front().body}});
    }
    throw;
  }
  try {
    remove_records(env.store, Table::timers, policy);
  } catch (const Unavailable&) {
    // The work is done, and the action that stays behind only repeats it.
    return;
  }
}

void claim_insurance(const Env& env) {
  const Query query{.table = Table::timers, .until = env.clock.now() + kInsuranceDelay, .limit = kTimerBatch};
  for_each_page(env.store, query, [&](std::vector<Record>& timers) {
    for (const auto& timer : timers) {
      // The timer stays, since its work may be under way in a process that has yet to die.
      if (is_insurance(timer)) pay_out(env, timer);
    }
    return true;
  });
}

void fire_timers(const Env& env) {
  std::vector<Record> policies;
  env.store.transaction([&] {
    std::vector<Record> alarms;
    std::vector<Message> messages;
    for (auto& timer :
         env.store.list({.table = Table::timers, .until = env.clock.now(), .limit = kTimerBatch}).records) {
      if (is_insurance(timer)) {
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
  for (const auto& policy : policies) pay_out(env, policy);
  remove_records(env.store, Table::timers, policies);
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
