#include "service/actors.hpp"

#include "gates/gate_record.hpp"
#include "hosts/service_key.hpp"
#include "model/actor_keys.hpp"
#include "pipeline/records/ticket.hpp"
#include "pipeline/records/trace.hpp"
#include "pipeline/timers/waiting.hpp"

namespace starflow {
namespace {

void describe_terms(const LocalActor& actor, Document& described) {
  described["contacts"] = kContactsNames.at(static_cast<std::size_t>(actor.contacts));
  described["max_tlp"] = actor.max_tlp;
  if (actor.refresh > 0) described["refresh"] = static_cast<double>(actor.refresh) / 1000;
  if (!actor.web) return;
  if (actor.web->cache > 0) described["cache"] = static_cast<double>(actor.web->cache) / 1000;
  if (actor.web->key == KeyNeed::none) return;
  described["key"] = Document{{"variable", key_variable(actor.name)},
                              {"required", actor.web->key == KeyNeed::required},
                              {"given", has_key(actor)}};
}

void describe_gate(const LocalActor& actor, GateRecord gate, Millis now, Document& described) {
  // A command without the config learns them from the store.
  if (!actor.quotas.empty()) gate.quotas = actor.quotas;
  json::array quotas;
  for (const Quota& quota : gate.quotas) {
    quotas.emplace_back(Document{{"quota", quota.text()},
                                 {"used", gate.used(quota.period, now)},
                                 {"renews", format_time(end_of(quota.period, now))}});
  }
  described["quotas"] = std::move(quotas);
  if (const auto hold = gate.hold(now)) described["waiting"] = describe_hold(*hold);
}

}  // namespace

json::array list_actors(const Env& env, const std::vector<LocalActor>& known, const Activity* activity) {
  const auto gates = load_gates(env.store, map_to(known, [](const LocalActor& actor) { return actor.name; }));
  const auto waited_for = actors_waited_for(env.store);
  json::array actors;
  for (const auto& actor : known) {
    // Options are left out: they may hold keys.
    actors.emplace_back(Document{{"name", actor.name},
                                 {"enabled", actor.enabled},
                                 {"on", json::array(actor.on.begin(), actor.on.end())},
                                 {"repeatable", actor.repeatable},
                                 {"transient", actor.transient},
                                 {"concurrency", actor.concurrency},
                                 {"rate", actor.rate},
                                 {"timeout", actor.timeout.count()},
                                 {"backlog", env.bus.backlog(step_queue(actor.name))}});
    Document& described = actors.back().get_object();
    describe_terms(actor, described);
    describe_gate(actor, gates[actors.size() - 1], env.clock.now(), described);
    const bool is_waited_for = std::ranges::count(waited_for, actor.name) > 0;
    described["waiting_steps"] =
        is_waited_for ? count_waiting(env.store, actor.name, kMostCountedWaiting) : 0;
    if (activity == nullptr) continue;
    const Counts steps = activity->steps(actor.name);
    described["done"] = count_of(steps, "done");
    described["retried"] = count_of(steps, "retry");
    described["failed"] = count_of(steps, "failed");
  }
  return actors;
}

std::size_t steps_waiting(const Env& env) {
  std::size_t waiting = 0;
  for (const auto& actor : env.actors.all()) waiting += env.bus.backlog(step_queue(actor.name));
  return waiting;
}

}  // namespace starflow
