#include "pipeline/ticket.hpp"

#include <fmt/core.h>

#include <charconv>

#include "pipeline/timers.hpp"

namespace starflow {
namespace {

std::string turn_of(const Step& step) {
  if (step.due != 0) return fmt::format("{}.{}.{}", step.due, step.attempts, step.reopened);
  return step.reopened == 0 ? "" : std::to_string(step.reopened);
}

}  // namespace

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
  if (rest != body.end()) ticket.turn.assign(rest + 1, body.end());
  return ticket;
}

bool is_current(std::string_view turn, const Step& step) {
  // Any ticket makes a shared step follow, unless it waits to poll.
  return (step.state == StepState::shared && step.due == 0) || turn == turn_of(step);
}

void enqueue(const Env& env, const std::vector<const Step*>& steps) {
  std::vector<Message> messages;
  std::vector<Timer> timers;
  for (const Step* step : steps) {
    Message message{.key = queue_for(env, *step), .body = fmt::format("{} {}", step->id, step->input_bytes)};
    const std::string turn = turn_of(*step);
    if (!turn.empty()) message.body.append(" ").append(turn);
    if (step->due == 0 || step->state == StepState::ran) {
      messages.push_back(std::move(message));
      continue;
    }
    timers.push_back({.id = fmt::format("{}-{}", step->id, turn),
                      .due = step->due,
                      .action = {{"queue", message.key}, {"body", message.body}}});
  }
  set_timers(env, std::move(timers));
  if (!messages.empty()) env.bus.publish(messages);
}

}  // namespace starflow
