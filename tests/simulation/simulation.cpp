// A run has two acts. In the first, roots arrive and the operator cancels and continues traces. In the
// second, every trace that was held back is continued, so the graph must become exactly the expansion's.
#include "simulation/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "model/envelope.hpp"
#include "model/ids.hpp"
#include "model/json.hpp"
#include "pipeline/arrival.hpp"
#include "pipeline/control.hpp"
#include "pipeline/insurance.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/records.hpp"
#include "pipeline/verdict.hpp"
#include "pipeline/wire.hpp"
#include "simulation/checks.hpp"
#include "simulation/server.hpp"

namespace starflow::sim {
namespace {

/// Faults end after this many turns of an act, and the act itself must end by kMostTurns.
constexpr int kStormTurns = 3000;
constexpr int kMostTurns = 100'000;
constexpr int kMostRecoveries = 6;
/// Longer than the insurance's delay.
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
  return {.crash = rate(40),
          .lost_reply = rate(25),
          .outage = rate(80),
          .lost_connection = rate(25),
          .duplicate = rate(4)};
}

class Simulation {
 public:
  Simulation(std::uint64_t seed, Sabotage sabotage, bool narrate) : world_(seed, sabotage, narrate) {
    servers_.resize(2 + dice_.below(2));
    for (auto& server : servers_) server = boot();
  }

  Report run() {
    const bool faulty = !dice_.one_in(4);
    if (faulty) storm_ = random_faults(dice_);
    for (Root& root : workload_.roots) plan(root);
    for (int patch = 0; patch < workload_.patches; ++patch) {
      const Document fields{{fmt::format("patch{}", patch), true}};
      clients_.emplace_back().calls.push_back(
          send(kUpdatedKey, {{"_id", "patched"}, {"dtype", "sheet"}, {"patches", fields}}));
    }
    if (act()) {
      for (Root& root : workload_.roots) {
        if (!root.is_unhindered()) clients_.emplace_back().calls.push_back(resume(root, true));
      }
      world_.clock.advance(kRecurringEvery);
      if (act()) checks_.requests_ran(runs_);
    }
    if (!faulty && !discards_runs_) checks_.ran_once(runs_);

    for (const auto& server : servers_) server->crash();
    while (world_.scheduler.running() > 0) world_.scheduler.resume_one();
    return {world_.violations(), world_.fingerprint()};
  }

 private:
  std::shared_ptr<Server> boot() {
    return std::make_shared<Server>(world_, fmt::format("server{}", ++boots_), settings_, actors_);
  }

  void plan(Root& root) {
    auto& calls = clients_.emplace_back().calls;
    const std::string stem =
        root.is_request() && dice_.one_in(2) ? std::string(kRouteKey) : std::string(kIngestKey);
    calls.push_back(send(stem, root.to_document()));
    discards_runs_ = discards_runs_ || root.budgets.max_fanout == 1;
    if (root.kind == Root::Kind::recurring) return;
    const std::string trace = traces_.emplace_back(trace_id_for(root.id));
    if (dice_.one_in(4)) {
      calls.push_back({[trace](const Env& env) { cancel_trace(env, trace); }, trace, dice_.between(0, 150)});
      root.cancelled = discards_runs_ = true;
    }
    if (dice_.one_in(4)) calls.push_back(resume(root, dice_.one_in(2)));
  }

  // By the broker, or as if by HTTP.
  Call send(std::string_view stem, const Document& document) {
    const Message message = local_source(stem, document, to_json(document));
    const int delay = dice_.between(0, dice_.pick<int>({5, 200}));
    if (dice_.one_in(2))
      return {[this, message](const Env&) { producer_.publish(std::span(&message, 1)); }, {}, delay};
    const auto make = [message](const Env& env) {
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
    if (world_.violations().empty()) checks_.at_rest();
    if (world_.violations().empty()) check_verdicts();
    return world_.violations().empty();
  }

  // False if nothing is left to happen.
  bool take_turn(std::size_t width) {
    for (auto& server : servers_) {
      if (dice_.one_in(10 * world_.faults.crash)) server->crash();
      if (server->dead()) server = boot();
    }
    world_.clock.advance(may_stall() && dice_.one_in(50) ? kStall : dice_.between(0, 10));
    start_calls(false);
    Scheduler& scheduler = world_.scheduler;
    if (scheduler.running() > 0) {
      if (!observing_ && dice_.one_in(12)) observe();
      if (recoveries_ < kMostRecoveries && dice_.one_in(60)) recover();
      if (scheduler.running() < width && dice_.one_in(2) && dice_.pick(servers_)->start_chore()) return true;
      scheduler.resume_one();
      return true;
    }
    dice_.shuffle(servers_);
    return std::ranges::any_of(servers_, &Server::start_chore) || start_calls(true) || skip_to_next_timer();
  }

  // A call that outlasts its insurance's delay is covered only while its server stays present. A first firing
  // that stalls is repeated, which only a run with faults may do.
  bool may_stall() const {
    const auto recurs = [](const Root& root) { return root.kind == Root::Kind::recurring; };
    return storm_.lost_reply + storm_.outage + storm_.lost_connection == 0 &&
           (storm_.crash > 0 || std::ranges::none_of(workload_.roots, recurs));
  }

  // As `run` does when it starts.
  void recover() {
    ++recoveries_;
    const auto server = dice_.pick(servers_);
    server->start([&env = server->env()] {
      auto policies = policy_ids(env);
      claim_policies(env, policies);
    });
  }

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
    for (const Table table : {Table::timers, Table::schedules}) {
      for (const auto& first : world_.store.list({.table = table, .limit = 1}).records)
        next = std::min(next, integer_at(first.body, "at"));
    }
    if (next < horizon) world_.clock.set(next);
    return next < horizon;
  }

  void observe() {
    observing_ = true;
    const auto server = dice_.pick(servers_);
    server->start(
        [this, &env = server->env()] {
          std::vector<std::int64_t> restarts;
          for (const auto& trace : traces_) restarts.push_back(world_.restarts(trace));
          const auto verdicts = read_verdicts(env, traces_);
          for (std::size_t i = 0; i < traces_.size(); ++i) {
            if (verdicts[i].trace.id.empty() || verdicts[i].state == TraceState::running) continue;
            if (world_.restarts(traces_[i]) == restarts[i]) world_.declare_ended(traces_[i]);
          }
        },
        [this](bool) { observing_ = false; });
  }

  void check_verdicts() {
    Monitor monitor;
    const Env env{world_.store, producer_, world_.clock, settings_, actors_, monitor};
    for (const Root& root : workload_.roots) {
      if (root.kind == Root::Kind::recurring) continue;
      const TraceState state = read_verdicts(env, {trace_id_for(root.id)}).front().state;
      if (state == TraceState::running || (state == TraceState::cancelled) != root.cancelled)
        world_.violate(fmt::format("wrong verdict: the trace of {} is {}", root.id, state_name(state)));
    }
  }

  World world_;
  Dice& dice_ = world_.dice;
  Workload workload_{dice_};
  std::vector<Run> runs_;
  const Registry actors_ = make_actors(workload_, dice_, runs_);
  const Settings settings_{.retry = {.first_delay = 100}};
  Checks checks_{world_, workload_};
  MemoryBus producer_{world_.broker};
  std::vector<std::shared_ptr<Server>> servers_;
  int boots_ = 0;

  Faults storm_;
  std::list<Client> clients_;
  std::vector<std::string> traces_;
  bool observing_ = false;
  int recoveries_ = 0;
  /// A cancel throws away the runs in flight, and a step cut by max_fanout runs again.
  bool discards_runs_ = false;
};

}  // namespace

Report simulate(std::uint64_t seed, Sabotage sabotage, bool narrate) {
  return Simulation(seed, sabotage, narrate).run();
}

}  // namespace starflow::sim
