#include "simulation/server.hpp"

#include "model/json.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/intake.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/operations/operations.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/follow.hpp"
#include "pipeline/timers/delays.hpp"
#include "pipeline/timers/schedules.hpp"
#include "pipeline/timers/waiting.hpp"
#include "pipeline/traces/control.hpp"

namespace starflow::sim {

Server::Lane::Lane(const Env& env, const ActorDefinition* definition, Runner& runner)
    : actor(definition == nullptr ? nullptr : definition->create({})),
      stage(env, definition == nullptr ? std::string(kHandOffQueue) : step_queue(definition->name), runner) {
  env.bus.declare({.name = stage.queue()});
}

Server::Server(World& world, std::string name, const Settings& settings, const Registry& actors)
    : world_(world),
      link_(world, std::move(name)),
      env_{store_, bus_, world.clock, settings, actors, monitor_},
      intake_(intake_queues(actors)) {
  for (const auto& queue : intake_) bus_.declare(queue);
  for (const auto& actor : actors.all()) lanes_.emplace_back(env_, &actor, runner_);
  lanes_.emplace_back(env_, nullptr, runner_);
}

void Server::start(std::function<void()> work, std::function<void(bool)> ended) {
  world_.scheduler.start(
      [this, alive = shared_from_this(), work = std::move(work), ended = std::move(ended)] {
        bool done = false;
        while (!done && !dead()) {
          try {
            work();
            done = true;
          } catch (const Unavailable&) {
            world_.scheduler.interleave();
          } catch (const std::exception& error) {
            world_.violate(std::string("a stage threw: ") + error.what());
            crash();
          }
        }
        if (ended) ended(done && !dead());
      });
}

bool Server::start_chore() {
  std::vector<std::function<void()>> chores;
  for (const auto& queue : intake_) {
    if (bus_.backlog(queue.name) > 0) chores.emplace_back([this, &queue] { take_in(queue.name); });
  }
  for (Lane& lane : lanes_) {
    if (!lane.beginning && (lane.stage.keeps_tickets() || bus_.backlog(lane.stage.queue()) > 0))
      chores.emplace_back([this, &lane] { begin(lane); });
    if (!lane.mailbox.empty()) chores.emplace_back([this, &lane] { run(lane); });
    if (!lane.finishing && !lane.results.empty()) chores.emplace_back([this, &lane] { finish(lane); });
  }
  for (const Table table : {Table::steps, Table::schedules}) {
    if (is_due(table)) chores.emplace_back([this, table] { keep_time(table); });
  }
  if (chores.empty()) return false;
  chores[world_.dice.below(chores.size())]();
  if (world_.dice.one_in(40)) start([this] { runner_.traces.refresh(env_); });
  return true;
}

// Any server does any of them here, as one does that has not yet noticed that it has lost its role.
void Server::start_upkeep(bool all) {
  const auto never = [] { return false; };
  const Millis until = world_.clock.now() - world_.dice.pick<Millis>({0, 0, 100});
  std::vector<std::function<void()>> chores = {
      [=, this] { follow_steps(env_, Actors::all_known, never); },
      [=, this] {
        for (const auto list : {kSteeredTraces, kRunningTraces}) {
          std::string cursor;
          tend_traces(env_, list, cursor);
        }
      },
      [=, this] { redo_intents(env_, until); },
      [=, this] { finish_deletes(env_, until), finish_operations(env_, until); },
      [this] {
        for (const auto& actor : actors_waited_for(store_)) release_waiting(env_, actor, 2);
      },
      [=, this] {
        for (const Lane& lane : lanes_) sweep_queue(env_, lane.stage.queue(), until);
      }};
  if (!all) chores = {world_.dice.one_in(2) ? chores.front() : world_.dice.pick(chores)};
  for (auto& chore : chores) start(std::move(chore));
}

bool Server::is_due(Table table) {
  Monitor monitor;
  const auto due = first_due({world_.store, bus_, world_.clock, env_.settings, env_.actors, monitor}, table);
  return !firing_.contains(table) && bus_.leads(std::string(table_name(table))) && due &&
         *due <= world_.clock.now();
}

void Server::take_in(const std::string& queue) {
  const auto batch =
      std::make_shared<IntakeBatch>(env_, queue, bus_.receive(queue, 1 + world_.dice.below(8), {}));
  start([batch] { batch->process(); });
}

void Server::begin(Lane& lane) {
  lane.beginning = true;
  const auto tickets = std::make_shared<std::vector<Delivery>>(
      lane.stage.keeps_tickets() ? lane.stage.take_kept()
                                 : bus_.receive(lane.stage.queue(), 1 + world_.dice.below(4), {}));
  start(
      [&lane, tickets] {
        for (auto& job : lane.stage.begin(*tickets)) lane.mailbox.push_back(std::move(job));
      },
      [&lane](bool) { lane.beginning = false; });
}

void Server::run(Lane& lane) {
  if (!lane.actor) {
    const Jobs jobs = std::exchange(lane.mailbox, {});
    return start([this, jobs] { hand_off(env_, jobs); },
                 [&lane, jobs](bool) { lane.results.insert(lane.results.end(), jobs.begin(), jobs.end()); });
  }
  // The actors call no port, so nothing could come between the parts of an invocation.
  world_.dice.shuffle(lane.mailbox);
  Job& job = *lane.results.emplace_back(std::move(lane.mailbox.back()));
  lane.mailbox.pop_back();
  if (!job.admit()) return;
  world_.note(link_.name, "runs", job.step().id);
  try {
    lane.actor->receive(job.context());
    job.finish({});
  } catch (const Failure& failure) {
    job.finish(failure);
  } catch (const RetryAfter&) {
    job.hold({});
  }
}

void Server::finish(Lane& lane) {
  lane.finishing = true;
  start([&lane, jobs = std::exchange(lane.results, {})] { lane.stage.finish(jobs); },
        [&lane](bool) { lane.finishing = false; });
}

void Server::keep_time(Table table) {
  firing_.insert(table);
  start([this, table] { (table == Table::steps ? queue_due_steps : fire_schedules)(env_); },
        [this, table](bool) { firing_.erase(table); });
}

}  // namespace starflow::sim
