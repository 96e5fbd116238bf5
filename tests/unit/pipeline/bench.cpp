#include "unit/pipeline/bench.hpp"

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/steps/follow.hpp"
#include "pipeline/traces/control.hpp"

namespace starflow {

Bench::Server::Server(Bench& bench, Embedded opened)
    : ports(std::move(opened)),
      store(ports.store ? *ports.store : bench.memory_, bench.store_down, bench.answer_put),
      env{store, *ports.bus, bench.clock, bench.settings, bench.actors_, bench.monitor_},
      stage(env, step_queue("watcher"), runner) {
  env.bus.declare({.name = stage.queue()});
}

Bench::Bench() {
  actors_.add(ActorDefinition{.name = "watcher", .on = {"updated.page"}, .repeatable = true});
  add_server();
}

void Bench::add_server() {
  servers_.push_back(std::make_unique<Server>(
      *this, GetParam() == "sqlite" ? open_embedded(folder_.path())
                                    : Embedded{.bus = std::make_unique<MemoryBus>(broker_)}));
}

void Bench::add_idle_actor(const std::string& name, const std::string& pattern) {
  actors_.add(ActorDefinition{.name = name, .on = {pattern}});
  env().bus.declare({.name = step_queue(name)});
}

void Bench::crash() {
  servers_.pop_front();
  add_server();
}

void Bench::restart() {
  crash();
  settle();
}

void Bench::send(const Document& document) { take_in(kIngestKey, document); }
void Bench::patch(const Document& document) { take_in(kUpdatedKey, document); }

void Bench::take_in(std::string_view stem, const Document& document) {
  Message source = local_source(stem, document, to_json(document));
  std::vector<Item> items;
  items.push_back(make_item(document, source, settings, clock.now()));
  const Outcome outcome = submit(env(), items).front();
  EXPECT_FALSE(outcome.rejected()) << outcome.message;
  settle();
}

void Bench::settle() {
  for (int round = 0; round < 100; ++round) {
    bool worked = false;
    for (const auto& server : servers_) worked = work(*server) || worked;
    if (!worked) return;
  }
  FAIL() << "the work does not come to rest";
}

bool Bench::work(Server& server) {
  const bool fired = std::min(server.timers.tick(), server.schedules.tick()) <= clock.now();
  const auto never = [] { return false; };
  const bool followed = follow_steps(server.env, Actors::all_known, never).changed;
  for (const auto list : {kSteeredTraces, kRunningTraces}) {
    std::string cursor;
    tend_traces(server.env, list, cursor);
  }
  auto tickets = server.stage.keeps_tickets() ? server.stage.take_kept()
                                              : server.env.bus.receive(server.stage.queue(), 1, {});
  if (tickets.empty()) return fired || followed;
  const Jobs jobs = server.stage.begin(tickets);
  for (const auto& job : jobs) {
    if (!job->admit()) continue;
    calls.push_back({clock.now() - start_, job->input(), job->step().lineage});
    try {
      act(job->context());
      job->finish({});
    } catch (const Failure& failure) {
      job->finish(failure);
    } catch (const Unavailable& error) {
      job->finish(Failure::retryable(error.what()));
    }
  }
  if (store_down) {
    EXPECT_THROW(server.stage.finish(jobs), Unavailable);
  }
  store_down = false;
  server.stage.finish(jobs);
  return true;
}

void Bench::sweep() {
  redo_intents(newest_env(), clock.now());
  finish_deletes(newest_env(), clock.now());
  sweep_queue(newest_env(), step_queue("watcher"), clock.now());
  settle();
}

void Bench::pass(Millis span, Millis stride) {
  for (Millis strides = span / stride; strides > 0; --strides) {
    clock.advance(stride);
    settle();
  }
}

std::vector<Millis> Bench::call_times() const {
  std::vector<Millis> times;
  times.reserve(calls.size());
  for (const Call& call : calls) times.push_back(call.at);
  return times;
}

std::size_t Bench::count(Table table) const { return env().store.list({.table = table}).records.size(); }

}  // namespace starflow
