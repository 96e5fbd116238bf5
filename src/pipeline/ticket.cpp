#include "pipeline/ticket.hpp"

#include <fmt/core.h>

#include <charconv>

#include "pipeline/timers.hpp"

namespace starflow {

std::string step_queue(std::string_view actor) { return std::string("starflow.steps.").append(actor); }

std::string queue_for(const Env& env, const Step& step) {
  return step.delivers && env.actors.find(step.actor) == nullptr ? std::string(kHandOffQueue)
                                                                 : step_queue(step.actor);
}

Ticket Ticket::parse(std::string_view body) {
  const std::size_t space = std::min(body.find(' '), body.size());
  Ticket ticket{.step = std::string(body.substr(0, space))};
  if (space == body.size()) return ticket;
  const char* rest = std::from_chars(body.begin() + space + 1, body.end(), ticket.bytes).ptr;
  if (rest != body.end()) ticket.alarm.assign(rest + 1, body.end());
  return ticket;
}

std::string alarm_of(const Step& step) {
  return step.due == 0 ? "" : fmt::format("{}.{}", step.due, step.attempts);
}

void enqueue(const Env& env, const std::vector<const Step*>& steps) {
  std::vector<Message> messages;
  std::vector<Timer> timers;
  for (const Step* step : steps) {
    Message message{.key = queue_for(env, *step), .body = fmt::format("{} {}", step->id, step->input_bytes)};
    if (step->due == 0 || step->state == StepState::ran) {
      messages.push_back(std::move(message));
      continue;
    }
    const std::string alarm = alarm_of(*step);
    timers.push_back(
        {.id = fmt::format("{}-{}", step->id, alarm),
         .due = step->due,
         .action = {{"queue", message.key}, {"body", fmt::format("{} {}", message.body, alarm)}}});
  }
  set_timers(env, std::move(timers));
  if (!messages.empty()) env.bus.publish(messages);
}

}  // namespace starflow
