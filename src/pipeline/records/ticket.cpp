#include "pipeline/records/ticket.hpp"

#include <fmt/core.h>

#include <boost/json/monotonic_resource.hpp>
#include <charconv>

#include "pipeline/records/events.hpp"

namespace starflow {

std::string step_queue(std::string_view actor) { return std::string("starflow.steps.").append(actor); }

std::string queue_for(const Env& env, const Step& step) {
  return step.delivers && env.actors.find(step.actor) == nullptr ? std::string(kHandOffQueue)
                                                                 : step_queue(step.actor);
}

Ticket Ticket::parse(std::string_view body) {
  const std::size_t space = std::min(body.find(' '), body.size());
  Ticket ticket{.step = std::string(body.substr(0, space))};
  if (space < body.size()) std::from_chars(body.begin() + space + 1, body.end(), ticket.bytes);
  return ticket;
}

std::vector<bool> save_steps(const Env& env, const std::vector<Step*>& steps) {
  const Millis now = env.clock.now();
  json::monotonic_resource arena;
  auto results =
      put_records(env.store, Table::steps, map_to(steps, [&](Step* step) {
                    ++step->writes;
                    step->changed = now;
                    return Record{step->id, step->rev,
                                  step->to_json(step->is_open() ? queue_for(env, *step) : "", &arena)};
                  }));
  std::vector<bool> saved(steps.size());
  std::vector<const Step*> moved;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!results[i].stored()) continue;
    saved[i] = true;
    steps[i]->rev = std::move(results[i].rev);
    // Whoever saves a step as `ran` goes on with it.
    if (std::exchange(steps[i]->moved, false) && steps[i]->state != StepState::ran) moved.push_back(steps[i]);
    if (steps[i]->following) env.monitor.following();
  }
  act_on(env, moved);
  return saved;
}

void act_on(const Env& env, const std::vector<const Step*>& steps) {
  std::vector<Message> tickets;
  std::vector<Document> events;
  for (const Step* step : steps) {
    if (!step->reason.empty()) events.push_back(stopped_event(env, *step, step->reason));
    if (!step->is_open()) continue;
    if (step->waits) {
      env.monitor.waiting();
    } else if (step->due != 0) {
      env.monitor.timer_set(step->due);
    } else {
      tickets.push_back(
          {.key = queue_for(env, *step), .body = fmt::format("{} {}", step->id, step->input_bytes)});
    }
  }
  // Steps that run together then lie together in the store's trees. Different traces keep their order.
  if (tickets.size() > 256 && steps.front()->lineage.trace_id == steps.back()->lineage.trace_id)
    std::ranges::sort(tickets, {}, &Message::body);
  record_events(env, events);
  if (!tickets.empty()) env.bus.publish(tickets);
}

}  // namespace starflow
