// A run has three acts. In the first, roots arrive, a user deletes a node, and the operator cancels and
// continues traces. In the second, every trace that was held back is continued, so the graph must become
// exactly the expansion's. In the third, the deleted node is posted anew.
//
// A run of retractions has three too. In the first, a user retracts and restores values while the roots
// arrive. In the second, a trace or an actor is taken back. In the third, all is restored at once.
#include "simulation/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/timers/delays.hpp"
#include "pipeline/traces/control.hpp"
#include "pipeline/traces/status.hpp"
#include "ports/records.hpp"
#include "simulation/checks.hpp"
#include "simulation/server.hpp"

namespace starflow::sim {
namespace {

/// Faults end after this many turns of an act, and the act itself must end by kMostTurns.
constexpr int kStormTurns = 3000;
constexpr int kMostTurns = 100'000;
/// Longer than it takes for an intent to count as old.
constexpr Millis kStall = 31'000;

/// A client's call, which goes to another server if the first dies.
struct Call {
  std::function<void(const Env&)> make;
  /// It waits for this trace to exist.
  std::string trace;
  /// And for so many turns, unless nothing else is left to happen.
  int delay = 0;
};

/// Makes its calls one after another.
struct Client {
  std::deque<Call> calls;
  bool busy = false;
};

Faults random_faults(Dice& dice) {
  const auto rate = [&](std::size_t often) { return dice.pick<std::size_t>({0, often, 5 * often}); };
  Faults faults{.duplicate = rate(4), .lost_ticket = rate(4), .stall = rate(50)};
  if (dice.one_in(3)) return faults;
  faults.crash = rate(40);
  faults.lost_reply = rate(25);
  faults.outage = rate(80);
  faults.lost_connection = rate(25);
  return faults;
}

class Simulation {
 public:
  Simulation(std::uint64_t seed, Sabotage sabotage, bool narrate, bool retracts)
      : world_(seed, sabotage, narrate),
        retracted_(retracts ? std::make_unique<Retracted>(workload_) : nullptr) {
    servers_.resize(2 + dice_.below(2));
    for (auto& server : servers_) server = boot();
  }

  Report run() {
    for (Root& root : workload_.roots) plan(root);
    for (int patch = 0; patch < workload_.patches; ++patch) {
      const Document fields{{fmt::format("patch{}", patch), true}};
      clients_.emplace_back().calls.push_back(
          send(kUpdatedKey, {{"_id", "patched"}, {"dtype", "sheet"}, {"patches", fields}}));
    }
    if (workload_.doomed >= 0) plan_delete(dice_.one_in(2));
    if (act()) {
      for (Root& root : workload_.roots) {
        if (!root.is_unhindered()) clients_.emplace_back().calls.push_back(resume(root, true));
      }
      world_.clock.advance(kRecurringEvery);
      if (act()) checks_.requests_ran(runs_);
    }
    if (workload_.doomed >= 0 && world_.violations().empty()) {
      const std::ptrdiff_t earlier = std::ssize(runs_);
      plan_delete(true);
      if (act()) checks_.enriched_anew({runs_.begin() + earlier, runs_.end()});
    }
    if (!storm_.has_crash_or_outage()) checks_.ran_once(runs_);
    return end();
  }

  Report run_retractions() {
    Retracted& retracted = *retracted_;
    for (const Root& root : workload_.roots)
      clients_.emplace_back().calls.push_back(send(kIngestKey, root.to_document()));
    const auto late = [&](Retracted::Action action) {
      return Call{std::move(action), {}, dice_.between(0, dice_.pick<int>({50, 500, 5000}))};
    };
    for (int left = dice_.between(1, 3); left > 0; --left) {
      const std::string id = fmt::format("value{}", left);
      auto& calls = clients_.emplace_back().calls;
      calls.push_back(late(retracted.name(id, dice_.between(0, workload_.nodes - 1))));
      if (dice_.one_in(3)) calls.push_back(late(retracted.restore(id)));
    }
    const bool takes_back = act() && dice_.one_in(2);
    if (takes_back) {
      std::vector<Call> calls;
      for (const Root& root : workload_.roots) {
        if (root.kind != Root::Kind::recurring && dice_.one_in(2))
          calls.push_back(late(retracted.take_back_trace(root.id, root)));
      }
      if (dice_.one_in(2))
        calls.push_back(late(retracted.take_back_actor("actor", workload_.walkers.front())));
      dice_.shuffle(calls);
      clients_.emplace_back().calls.assign(calls.begin(), calls.end());
    }
    if (act()) {
      for (const std::string& id : retracted.in_force())
        clients_.emplace_back().calls.push_back(late(retracted.restore(id)));
      if (act() && !takes_back && !storm_.has_crash_or_outage()) checks_.ran_once(runs_);
    }
    return end();
  }

 private:
  Report end() {
    for (const auto& server : servers_) server->crash();
    while (world_.scheduler.running() > 0) world_.scheduler.resume_one();
    return {world_.violations(), world_.fingerprint()};
  }

  std::shared_ptr<Server> boot() {
    return std::make_shared<Server>(world_, fmt::format("server{}", ++boots_), settings_, actors_);
  }

  void plan(Root& root) {
    auto& calls = clients_.emplace_back().calls;
    const std::string stem =
        root.is_request() && dice_.one_in(2) ? std::string(kRouteKey) : std::string(kIngestKey);
    calls.push_back(send(stem, root.to_document()));
    if (root.kind == Root::Kind::recurring) return;
    const std::string trace = trace_id_for(root.id);
    if (dice_.one_in(4)) {
      calls.push_back({[trace](const Env& env) { cancel_trace(env, trace); }, trace, dice_.between(0, 150)});
      root.cancelled = true;
    }
    if (dice_.one_in(4)) calls.push_back(resume(root, dice_.one_in(2)));
  }

  void plan_delete(bool posts_anew) {
    const Root root = workload_.doomed_root();
    auto& calls = clients_.emplace_back().calls;
    calls.push_back(
        {[id = root.id](const Env& env) { delete_document(env, id); }, {}, dice_.between(0, 300)});
    if (posts_anew) calls.push_back(post(kIngestKey, root.to_document(), dice_.between(0, 20)));
  }

  // By the broker, or as if by HTTP.
  Call send(std::string_view stem, const Document& document) {
    const int delay = dice_.between(0, dice_.pick<int>({5, 200}));
    if (dice_.one_in(2)) return post(stem, document, delay);
    const Message message = local_source(stem, document, to_json(document));
    return {[this, message](const Env&) { producer_.publish(std::span(&message, 1)); }, {}, delay};
  }

  static Call post(std::string_view stem, const Document& document, int delay) {
    const auto make = [message = local_source(stem, document, to_json(document))](const Env& env) {
      Message source = message;
      std::vector<Item> items;
      items.push_back(make_item(parse_object(message.body), source, env.settings, env.clock.now()));
      submit(env, items);
    };
    return {make, {}, delay};
  }

  Call resume(Root& root, bool lift_limits) {
    if (lift_limits) root.budgets = {.max_depth = root.budgets.max_depth};
    root.budgets.max_depth += dice_.between(0, 2);
    root.cancelled = false;
    const std::string trace = trace_id_for(root.id);
    return {
        [trace, budgets = to_object(root.budgets)](const Env& env) { continue_trace(env, trace, budgets); },
        trace, dice_.between(0, 100)};
  }

  // False once a check has failed.
  bool act() {
    const std::size_t width = 2 + dice_.below(6);
    for (int turn = 0; world_.violations().empty(); ++turn) {
      world_.faults = turn < kStormTurns ? storm_ : Faults{};
      if (turn == kMostTurns) world_.violate("endless: the work does not come to rest");
      if (!take_turn(width)) break;
    }
    if (world_.violations().empty()) checks_.at_rest(retracted_.get());
    if (world_.violations().empty()) check_statuses();
    return world_.violations().empty();
  }

  // False if nothing is left to happen.
  bool take_turn(std::size_t width) {
    for (auto& server : servers_) {
      if (dice_.one_in(10 * world_.faults.crash)) server->crash();
      if (server->dead()) server = boot();
    }
    world_.clock.advance(dice_.one_in(world_.faults.stall) ? kStall : dice_.between(0, 10));
    start_calls(false);
    Scheduler& scheduler = world_.scheduler;
    if (scheduler.running() > 0) {
      if (!retracted_ && !observing_ && !quiet_since_ && dice_.one_in(12)) observe();
      if (!quiet_since_ && scheduler.running() < width && dice_.one_in(15))
        dice_.pick(servers_)->start_upkeep(false);
      if (scheduler.running() < width && dice_.one_in(2) && dice_.pick(servers_)->start_chore()) return true;
      scheduler.resume_one();
      return true;
    }
    dice_.shuffle(servers_);
    if (quiet_since_ != world_.happenings()) quiet_since_.reset();
    if (std::ranges::any_of(servers_, &Server::start_chore) || start_calls(true) || skip_to_next_timer()) {
      quiet_since_.reset();
      return true;
    }
    // The world is at rest when a whole round of upkeep finds nothing to do.
    if (std::exchange(quiet_since_, std::nullopt)) return replay_crash_letters();
    quiet_since_ = world_.happenings();
    world_.clock.advance(kStall);
    servers_.front()->start_upkeep(true);
    return true;
  }

  // So many crashes in a row can meet one step that it is taken for their cause. False if none has been.
  bool replay_crash_letters() {
    auto letters = world_.store.list({.table = Table::dead_letters, .limit = kPageRecords}).records;
    std::erase_if(letters, [](const Record& letter) { return !is_crash_letter(letter); });
    if (letters.empty()) return false;
    checks_.replaying = true;
    remove_records(world_.store, Table::dead_letters, letters);
    auto& calls = clients_.emplace_back().calls;
    for (const auto& letter : letters)
      calls.push_back({[step = std::string(string_at(letter.body, "step"))](const Env& server) {
        replay_step(server, step);
      }});
    // A trace is linked to only one of the failures below it.
    for (const auto& record : world_.store.list({.table = Table::traces, .limit = kPageRecords}).records) {
      const Trace trace = Trace::from_record(record);
      if (!trace.cancelled)
        calls.push_back({[id = trace.id](const Env& server) { continue_trace(server, id, {}); }});
    }
    return true;
  }

  Env all_seeing_env() { return {world_.store, producer_, world_.clock, settings_, actors_, monitor_}; }

  bool start_calls(bool at_once) {
    for (Client& client : clients_) {
      if (client.busy || client.calls.empty()) continue;
      Call& call = client.calls.front();
      if (!call.trace.empty() && !get_one(world_.store, Table::traces, trace_key(call.trace))) continue;
      call.trace.clear();
      if (--call.delay > 0 && !at_once) continue;
      client.busy = true;
      const auto server = dice_.pick(servers_);
      server->start([&call, &env = server->env()] { call.make(env); },
                    [&client](bool done) {
                      client.busy = false;
                      if (done) client.calls.pop_front();
                    });
      return true;
    }
    return false;
  }

  bool skip_to_next_timer() {
    const Millis horizon = world_.clock.now() + kRecurringEvery / 2;
    Millis next = horizon;
    for (const Table table : {Table::steps, Table::schedules})
      next = std::min(next, first_due(all_seeing_env(), table).value_or(horizon));
    if (next < horizon) world_.clock.set(std::max(next, world_.clock.now()));
    return next < horizon;
  }

  void observe() {
    observing_ = true;
    const auto server = dice_.pick(servers_);
    server->start(
        [this, &env = server->env()] {
          const auto traces = map_to(workload_.roots, [](const Root& root) { return trace_id_for(root.id); });
          const auto acts = map_to(traces, [&](const std::string& trace) { return world_.acts_on(trace); });
          const auto statuses = read_statuses(env, traces);
          for (std::size_t i = 0; i < traces.size(); ++i)
            checks_.observed(workload_.roots[i], statuses[i], acts[i]);
        },
        [this](bool) { observing_ = false; });
  }

  void check_statuses() {
    for (const Root& root : workload_.roots) {
      if (root.kind == Root::Kind::recurring) continue;
      const TraceStatus status = read_statuses(all_seeing_env(), {trace_id_for(root.id)}).front();
      const TraceState state = status.state;
      if (!retracted_) checks_.observed(root, status, world_.acts_on(status.trace.id));
      if (state == TraceState::running || (state == TraceState::cancelled) != root.cancelled)
        world_.violate(fmt::format("wrong status: the trace of {} is {}", root.id, state_name(state)));
    }
  }

  World world_;
  Dice& dice_ = world_.dice;
  Workload workload_{dice_};
  std::unique_ptr<Retracted> retracted_;
  std::vector<Run> runs_;
  const Registry actors_ = make_actors(workload_, dice_, runs_);
  const Settings settings_{.retry = {.attempts = dice_.pick<std::int64_t>({4, 1000}), .first_delay = 100}};
  Monitor monitor_;
  Checks checks_{world_, workload_};
  MemoryBus producer_{world_.broker};
  std::vector<std::shared_ptr<Server>> servers_;
  int boots_ = 0;

  const Faults storm_ = random_faults(dice_);
  std::list<Client> clients_;
  bool observing_ = false;
  /// The count of happenings at the start of the round of upkeep that may find the world at rest.
  std::optional<std::size_t> quiet_since_;
};

}  // namespace

Report simulate_retractions(std::uint64_t seed, bool narrate) {
  return Simulation(seed, Sabotage::none, narrate, true).run_retractions();
}

Report simulate(std::uint64_t seed, Sabotage sabotage, bool narrate) {
  return Simulation(seed, sabotage, narrate, false).run();
}

}  // namespace starflow::sim
