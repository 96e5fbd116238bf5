#include "service/trace_watch.hpp"

#include <fmt/core.h>

#include <cstring>

#include "gates/gate_record.hpp"
#include "items/discretion.hpp"
#include "pipeline/records/step.hpp"
#include "pipeline/steps/follow.hpp"
#include "service/outages.hpp"

namespace starflow {
namespace {

constexpr std::size_t kWatchBatch = 500;
constexpr std::size_t kRecentTraces = 250'000;
constexpr std::size_t kTruncatedExamples = 3;

void check_spool(bool worked) {
  if (!worked) throw std::runtime_error(fmt::format("cannot use a temporary file: {}", std::strerror(errno)));
}

void add_status(TraceWatch::Report& report, TraceStatus status) {
  if (status.trace.id.empty()) return;
  ++report.traces[std::string(state_name(status.state))];
  for (const auto& [name, count] : status.counts) report.counts[name] += count;
  if (status.state == TraceState::truncated && report.truncated.size() < kTruncatedExamples)
    report.truncated.push_back(std::move(status));
}

// The holds that last for long, as one reading of each finds them.
class LongHolds {
 public:
  LongHolds(const Env& env, Millis patience) : env_(env), patience_(patience) {}

  bool are_all_that_is_left(const TraceStatus& status) {
    const Counts& counts = status.counts;
    const std::int64_t waiting = count_of(counts, "waiting");
    return waiting > 0 && waiting == count_of(counts, "open") + count_of(counts, "following") &&
           !status.trace.cancelled &&
           std::ranges::all_of(status.actors_waited_for(),
                               [&](const std::string& actor) { return holds_for_long(actor); });
  }

  std::map<std::string, Hold> holds;

 private:
  bool holds_for_long(const std::string& actor) {
    if (read_.insert(actor).second) {
      const Millis now = env_.clock.now();
      const auto hold = load_gates(env_.store, {actor}).front().hold(now);
      if (hold && hold->until - now > patience_) holds[actor] = *hold;
    }
    return holds.contains(actor);
  }

  const Env& env_;
  Millis patience_;
  std::set<std::string> read_;
};

// With no server, nothing else would take these traces off the list of those that run.
void store_ends_if_possible(const Env& env, std::vector<TraceStatus> statuses) {
  try {
    if (env.store.atomic()) store_ends(env, statuses);
  } catch (const Unavailable&) {
    // The report does not depend on it.
  }
}

}  // namespace

void TraceWatch::add(const std::string& trace_id) {
  if (recent_.size() >= kRecentTraces) recent_.clear();
  if (trace_id.empty() || !recent_.insert(std::hash<std::string>()(trace_id)).second) return;
  if (!spool_) spool_.reset(std::tmpfile());
  const auto size = static_cast<std::uint32_t>(trace_id.size());
  check_spool(spool_ && std::fwrite(&size, sizeof size, 1, spool_.get()) == 1 &&
              std::fwrite(trace_id.data(), size, 1, spool_.get()) == 1);
}

void TraceWatch::for_each_batch(const std::function<void(std::vector<std::string>&)>& visit) {
  if (!spool_) return;
  check_spool(std::fseek(spool_.get(), 0, SEEK_SET) == 0);
  std::vector<std::string> ids;
  for (std::uint32_t size = 0; std::fread(&size, sizeof size, 1, spool_.get()) == 1;) {
    check_spool(std::fread(ids.emplace_back(size, '\0').data(), size, 1, spool_.get()) == 1);
    if (ids.size() < kWatchBatch) continue;
    visit(ids);
    ids.clear();
  }
  if (!ids.empty()) visit(ids);
}

void TraceWatch::drop_settled(std::vector<std::string>& ids, Millis patience) const {
  const auto tallies = env_.store.tally(ids);
  LongHolds long_holds(env_, patience);
  std::vector<std::string> busy;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (count_of(tallies[i], "open") + count_of(tallies[i], "following") > 0 &&
        !long_holds.are_all_that_is_left({.counts = tallies[i]}))
      busy.push_back(std::move(ids[i]));
  }
  ids = std::move(busy);
}

void TraceWatch::drop_stuck(std::vector<std::string>& ids, bool hands_off,
                            std::set<std::string>& missing) const {
  std::erase_if(ids, [&](const std::string& id) {
    std::set<std::string> awaited;
    bool can_go_on = false;
    const auto await = [&](const std::string& actor, bool delivers) {
      awaited.insert(actor);
      const LocalActor* local = env_.actors.find(actor);
      can_go_on =
          can_go_on || ((local != nullptr || (delivers && hands_off)) && may_run_here(env_.settings, local));
    };
    for_each_step(env_, steps_of_trace(id), [&](const std::vector<Step>& steps) {
      for (const auto& step : steps) {
        if (step.is_open()) await(step.actor, step.delivers && !step.waits);
        if (step.is_open() || !step.following) continue;
        can_go_on = can_go_on || (step.below.actors.empty() && step.below.held_actors.empty());
        for (const auto& actor : step.below.held_actors) await(actor, false);
        for (const auto& actor : step.below.actors)
          await(actor.substr(actor.starts_with(kTargetFor) ? kTargetFor.size() : 0),
                actor.starts_with(kTargetFor));
      }
      return !can_go_on;
    });
    // With nothing awaited, the scan has missed a step that opened behind it.
    if (can_go_on || awaited.empty()) return false;
    missing.merge(awaited);
    return true;
  });
}

TraceWatch::Report TraceWatch::wait(const Helpers& helpers, const Signal& interrupted,
                                    const std::function<bool()>& give_up) {
  // On CouchDB each look makes the views catch up, which is dearer in many small parts.
  const Millis longest_pause = env_.store.atomic() ? 20 : 500;
  std::int64_t pauses = 0;
  const auto pause = [&] {
    return !give_up() &&
           !interrupted.wait_for(std::chrono::milliseconds(backoff(2, ++pauses, longest_pause)));
  };
  const auto all_is_here = [&] { return helpers.engine != nullptr && helpers.alone(); };
  const auto await_idle_engine = [&](bool& going) {
    while (going && all_is_here() && !helpers.engine->idle()) going = pause();
  };
  const auto patiently = [&](const std::function<void()>& work) {
    return wait_out_outages("reading the traces", interrupted, work);
  };

  for (bool going = true, has_looked_below = false;;) {
    Report report;
    // This is far cheaper to ask than how each trace stands.
    await_idle_engine(going);
    for_each_batch([&](std::vector<std::string>& ids) {
      while (going && patiently([&] { drop_settled(ids, helpers.patience); }) && !ids.empty()) {
        if (pauses % 25 == 10 && all_is_here() && helpers.engine->idle())
          patiently([&] { drop_stuck(ids, helpers.hands_off, report.missing_actors); });
        going = ids.empty() || pause();
      }
    });
    // What an interrupted run left on the queues is finished too.
    await_idle_engine(going);
    LongHolds long_holds(env_, helpers.patience);
    for_each_batch([&](const std::vector<std::string>& ids) {
      patiently([&] {
        auto statuses = read_statuses(env_, ids);
        store_ends_if_possible(env_, statuses);
        report.waiting_traces += std::ranges::count_if(
            statuses, [&](const TraceStatus& status) { return long_holds.are_all_that_is_left(status); });
        for (auto& status : statuses) add_status(report, std::move(status));
      });
    });
    report.holds = std::move(long_holds.holds);
    // What a trace knows of the work that it shares may be older than that work's end.
    if (going && report.waiting_traces > 0 && count_of(report.counts, "following") > 0 && !has_looked_below) {
      has_looked_below = true;
      if (helpers.engine == nullptr) {
        going = !interrupted.wait_for(std::chrono::seconds(1));
      } else {
        going = patiently([&] {
          has_looked_below =
              !follow_steps(env_, Actors::perhaps_unknown, [&] { return interrupted.raised(); }).changed;
        });
      }
      continue;
    }
    has_looked_below = false;
    // A trace with no step to wait for may yet be waiting to be tended.
    if (!going || count_of(report.traces, "running") == report.waiting_traces ||
        !report.missing_actors.empty())
      return report;
    going = pause();
  }
}

}  // namespace starflow
