#include "simulation/server.hpp"

#include "model/json.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/schedules.hpp"
#include "pipeline/ticket.hpp"
#include "pipeline/timers.hpp"

namespace starflow::sim {

Server::Lane::Lane(const Env& env, const ActorDefinition* definition, Gates& gates)
    : actor(definition == nullptr ? nullptr : definition->create({})),
      stage(env, definition == nullptr ? std::string(kHandOffQueue) : step_queue(definition->name), gates) {
  env.bus.declare({.name = stage.queue()});
}

Server::Server(World& world, std::string name, const Settings& settings, const Registry& actors)
    : world_(world),
      link_(world, std::move(name)),
      env_{store_, bus_, world.clock, settings, actors, monitor_},
      intake_(intake_queues(actors)) {
  for (const auto& queue : intake_) bus_.declare(queue);
  for (const auto& actor : actors.all()) lanes_.emplace_back(env_, &actor, gates_);
  lanes_.emplace_back(env_, nullptr, gates_);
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
    if (!lane.beginning && lane.tickets.size() + bus_.backlog(lane.stage.queue()) > 0)
      chores.emplace_back([this, &lane] { begin(lane); });
    if (!lane.mailbox.empty()) chores.emplace_back([this, &lane] { run(lane); });
    if (!lane.finishing && !lane.results.empty()) chores.emplace_back([this, &lane] { finish(lane); });
  }
  for (const Table table : {Table::timers, Table::schedules}) {
    if (is_due(table)) chores.emplace_back([this, table] { keep_time(table); });
  }
  if (chores.empty()) return false;
  chores[world_.dice.below(chores.size())]();
  if (world_.dice.one_in(40)) start([this] { gates_.refresh(env_); });
  return true;
}

bool Server::is_due(Table table) {
  return !firing_.contains(table) && bus_.leads(std::string(table_name(table))) &&
         !world_.store.list({.table = table, .until = world_.clock.now(), .limit = 1}).records.empty();
}

void Server::take_in(const std::string& queue) {
  const auto batch =
      std::make_shared<IntakeBatch>(env_, queue, bus_.receive(queue, 1 + world_.dice.below(8), {}));
  start([batch] { batch->process(); });
}

void Server::begin(Lane& lane) {
  lane.beginning = true;
  const auto tickets = std::make_shared<std::vector<Delivery>>(std::exchange(lane.tickets, {}));
  for (auto& ticket : bus_.receive(lane.stage.queue(), 1 + world_.dice.below(4), {}))
    tickets->push_back(std::move(ticket));
  start(
      [&lane, tickets] {
        while (!tickets->empty()) {
          for (auto& job : lane.stage.begin(*tickets)) lane.mailbox.push_back(std::move(job));
        }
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
  }
}

void Server::finish(Lane& lane) {
  lane.finishing = true;
  start(
      [&lane, jobs = std::exchange(lane.results, {})] {
        for (auto& ticket : lane.stage.finish(jobs)) lane.tickets.push_back(std::move(ticket));
      },
      [&lane](bool) { lane.finishing = false; });
}

void Server::keep_time(Table table) {
  firing_.insert(table);
  start([this, table] { (table == Table::timers ? fire_timers : fire_schedules)(env_); },
        [this, table](bool) { firing_.erase(table); });
}

}  // namespace starflow::sim
