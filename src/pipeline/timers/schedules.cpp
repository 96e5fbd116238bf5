#include "pipeline/timers/schedules.hpp"

#include <fmt/core.h>

#include <deque>
#include <map>

#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/fields.hpp"
#include "model/hash.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "pipeline/dispatch/dispatch.hpp"
#include "pipeline/records/mark.hpp"
#include "pipeline/records/shelf.hpp"
#include "ports/log.hpp"

// A schedule's record: "link" is the target, "wait" its period, "due" the next firing and "last" the one
// before. "at" is when the timers look at it. That is "due", except before the first firing, which the writer
// makes itself.

namespace starflow {
namespace {

constexpr Millis kFirstFiringGrace = 10'000;

// Also guards against targets that were changed in the store, past the router's checks.
bool wants_schedule(const Document& target) {
  if (!is_target(target) || !is_recurring(target) || actor_of(target).empty()) return false;
  try {
    check_target(target);
    return true;
  } catch (const Invalid& error) {
    log::warning(fmt::format("the recurring target {} is not scheduled: {}", id_of(target), error.what()));
    return false;
  }
}

std::string firing_trace(const Document& schedule, Millis due) {
  return trace_id_for(string_at(schedule, "link"), std::to_string(due));
}

Operation report_on(const std::string& trace_id, Millis due) {
  return {.id = hash_parts({operation::kReport, trace_id}, 20),
          .kind = std::string(operation::kReport),
          .list = std::string(operation::kWaiting),
          .asked = due,
          .details = {{"trace", trace_id}}};
}

void fire(const Env& env, std::vector<Record> schedules) {
  const auto ids = map_to(schedules, [](const Record& schedule) { return text_at(schedule.body, "link"); });
  const auto targets = locate(env, ids);
  const auto marks = load_marks(env, ids);
  const auto earlier =
      map_to(schedules, [](const Record& schedule) { return text_at(schedule.body, "last_trace"); });
  const auto tallies = std::ranges::all_of(earlier, &std::string::empty) ? std::vector<Counts>(earlier.size())
                                                                         : env.store.tally(earlier);

  const auto subjects = retracted_subjects(env, map_to(targets, &Whereabouts::document));

  std::vector<Record> reports;
  std::vector<Offer> offers;
  std::vector<Record> advanced;
  std::vector<Record> ended;
  for (std::size_t i = 0; i < schedules.size(); ++i) {
    const Document* document = targets[i].document();
    if (document == nullptr || !wants_schedule(*document)) {
      ended.push_back(std::move(schedules[i]));
      continue;
    }
    Document& schedule = advanced.emplace_back(std::move(schedules[i])).body;
    const Millis due = integer_at(schedule, "due");
    const Millis every = delay_of(*document);
    const Millis next = next_firing(due, every, env.clock.now());
    schedule["at"] = next;
    schedule["due"] = next;
    schedule["last"] = next - every;
    schedule["wait"] = every;
    // The schedule stays, for when what is retracted is restored.
    const auto& target = targets[i].stored;
    if (!target || !subjects[i].empty()) continue;
    if (count_of(tallies[i], "open") + count_of(tallies[i], "following") > 0) {
      log::info(
          fmt::format("{} skips a firing, since the trace {} still runs", printable(ids[i]), earlier[i]));
      continue;
    }

    Lineage lineage = Lineage::from_json(object_at(schedule, "lineage"));
    lineage.trace_id = firing_trace(schedule, due);
    lineage.root_id = target->id;
    lineage.scope = env.settings.bounds.scope.narrowed_by(lineage.scope);
    const Input input{.document = target->body,
                      .rev = target->rev,
                      .life = marks[i].life,
                      .anchor = target->id,
                      .fresh = true};
    offers.push_back(make_offer(input, lineage, env.actors.find(actor_of(target->body)), true));
    offers.back().from_outside = true;
    offers.back().trace_origin = origin::kFiring;
    schedule["last_trace"] = lineage.trace_id;
    if (reports_changes(target->body)) reports.push_back(report_on(lineage.trace_id, due).to_record());
  }
  offer_steps(env, std::move(offers), true);
  put_records(env.store, Table::operations, reports);
  put_records(env.store, Table::schedules, advanced);
  remove_records(env.store, Table::schedules, ended);
}

Document new_schedule(const TargetChange& change, Millis now) {
  return {{"link", id_of(change.target)},
          {"at", now + kFirstFiringGrace},
          {"due", std::max(now, not_before(change.target))},
          {"wait", delay_of(change.target)},
          {"lineage", change.lineage.to_json()}};
}

// False if the schedule is as it should be.
bool revise(Document& schedule, const TargetChange& change, Millis now) {
  const Document before = schedule;
  const Millis every = delay_of(change.target);
  if (every != integer_at(schedule, "wait") && schedule.contains("last")) {
    const Millis next = std::max(integer_at(schedule, "last") + every, now);
    schedule["at"] = next;
    schedule["due"] = next;
  }
  schedule["wait"] = every;
  if (change.resubmitted) schedule["lineage"] = change.lineage.to_json();
  return !same_value(before, schedule);
}

using TargetChanges = std::map<std::string, const TargetChange*>;

struct Round {
  // The changes that another writer got ahead of, and those that altered a schedule.
  TargetChanges beaten;
  TargetChanges applied;
};

Round sync_round(const Env& env, const TargetChanges& changes) {
  Round round;
  const auto ids = map_to(changes, [](const auto& change) { return change.first; });
  auto stored = env.store.get(Table::schedules, ids);
  std::vector<Record> writes;
  std::vector<Record> ended;
  std::vector<Record> firing;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const TargetChange& change = *changes.at(ids[i]);
    auto& found = stored[i];
    if (!wants_schedule(change.target)) {
      if (found) {
        ended.push_back(std::move(*found));
        round.applied.emplace(ids[i], &change);
      }
      continue;
    }
    Record schedule =
        found ? std::move(*found) : Record{.id = ids[i], .body = new_schedule(change, env.clock.now())};
    const bool fired = schedule.body.contains("last");
    if (change.last_trace != nullptr) {
      *change.last_trace = fired ? std::string(string_at(schedule.body, "last_trace"))
                                 : firing_trace(schedule.body, integer_at(schedule.body, "due"));
    }
    if (schedule.rev.empty() || revise(schedule.body, change, env.clock.now())) {
      writes.push_back(std::move(schedule));
    } else if (!fired && change.repeat) {
      firing.push_back(std::move(schedule));
    }
  }
  // One that this misses is ended when it next fires.
  remove_records(env.store, Table::schedules, ended);

  const auto results = put_records(env.store, Table::schedules, writes);
  for (std::size_t i = 0; i < writes.size(); ++i) {
    (results[i].stored() ? round.applied : round.beaten).emplace(writes[i].id, changes.at(writes[i].id));
    if (results[i].stored() && writes[i].rev.empty())
      firing.push_back({writes[i].id, results[i].rev, std::move(writes[i].body)});
  }
  fire(env, std::move(firing));
  return round;
}

std::optional<Millis> period_of(const Document& target) {
  return wants_schedule(target) ? std::optional(delay_of(target)) : std::nullopt;
}

// A target may have changed again since it was read, and that change may have reached the schedule first. So
// whoever alters a schedule looks at its target afterwards.
class Corrections {
 public:
  void add_to(TargetChanges& next, const Env& env, const TargetChanges& applied) {
    const auto ids =
        map_to(applied, [](const auto& change) { return std::string(id_of(change.second->target)); });
    auto stored = get_records(env.store, Table::documents, ids);
    auto record = stored.begin();
    for (const auto& [id, change] : applied) {
      auto& target = *record++;
      // The schedule of a deleted target is ended when it next fires.
      if (!target || period_of(target->body) == period_of(change->target)) continue;
      next[id] = &changes_.emplace_back(
          TargetChange{targets_.emplace_back(std::move(target->body)), change->lineage});
    }
  }

 private:
  std::deque<Document> targets_;
  std::deque<TargetChange> changes_;
};

}  // namespace

std::string schedule_id(std::string_view target_id) { return hash_parts({target_id}, 32); }

std::string baseline_id(std::string_view target_id) { return "baseline-" + schedule_id(target_id); }

void sync_schedules(const Env& env, const std::vector<TargetChange>& changes) {
  TargetChanges latest;
  for (const auto& change : changes) latest[schedule_id(id_of(change.target))] = &change;
  Corrections corrections;
  for (int round = 0; !latest.empty(); ++round) {
    if (round == kMostRounds) throw_contended("a schedule");
    Round done = sync_round(env, latest);
    latest = std::move(done.beaten);
    corrections.add_to(latest, env, done.applied);
  }
}

void fire_schedules(const Env& env) {
  env.store.transaction([&] {
    fire(
        env,
        env.store.list({.table = Table::schedules, .until = env.clock.now(), .limit = kPageRecords}).records);
  });
}

void adopt_schedules(const Env& env) {
  const std::string mark = "schedules-adopted";
  if (get_one(env.store, Table::marks, mark)) return;
  for_each_page(env.store, {.dtype = "target", .limit = kPageRecords}, [&](std::vector<Record>& targets) {
    std::vector<TargetChange> changes;
    const auto scheduled = env.store.get(
        Table::schedules, map_to(targets, [](const Record& target) { return schedule_id(target.id); }));
    for (auto schedule = scheduled.begin(); const auto& target : targets) {
      if (*schedule++ || !wants_schedule(target.body)) continue;
      try {
        changes.push_back(
            {target.body, arrival_lineage(target.body, lineage_in(target.body), env.settings.bounds)});
      } catch (const Invalid& error) {
        log::warning(fmt::format("the recurring target {} is not scheduled: {}", target.id, error.what()));
      }
    }
    env.store.transaction([&] { sync_schedules(env, changes); });
    return true;
  });
  put_records(env.store, Table::marks, {{.id = mark, .body = {{"at", env.clock.now()}}}});
}

}  // namespace starflow
