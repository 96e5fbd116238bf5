#include "service/actors.hpp"

#include "pipeline/records/ticket.hpp"
#include "pipeline/records/trace.hpp"

namespace starflow {

json::array list_actors(const Env& env, const std::vector<ActorDefinition>& known, const Activity* activity) {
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
    if (activity == nullptr) continue;
    const Counts steps = activity->steps(actor.name);
    Document& described = actors.back().get_object();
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
