#include "pipeline/step_stage.hpp"

#include <unordered_set>

#include "pipeline/ticket.hpp"

namespace starflow {

Jobs StepStage::begin(std::vector<Delivery>& tickets) {
  Jobs jobs;
  // Each round takes at most one ticket for a step, so that no step is begun twice.
  while (!tickets.empty()) {
    std::vector<Delivery> round;
    std::vector<Delivery> later;
    {
      const std::lock_guard lock(mutex_);
      std::unordered_set<std::string> taken(tickets.size());
      for (auto& ticket : tickets) {
        std::string step = Ticket::parse(ticket.message.body).step;
        if (const auto busy = in_flight_.find(step); busy != in_flight_.end()) {
          busy->second.push_back(std::move(ticket));
        } else {
          (taken.insert(std::move(step)).second ? round : later).push_back(std::move(ticket));
        }
      }
    }
    tickets = std::move(later);
    std::vector<const Delivery*> batch;
    batch.reserve(round.size());
    for (const auto& ticket : round) batch.push_back(&ticket);
    Jobs begun;
    try {
      begun = begin_steps(env_, queue_, gates_, std::move(batch));
    } catch (const std::exception&) {
      for (auto& ticket : round) tickets.emplace_back(std::move(ticket)).redelivered = !env_.store.atomic();
      if (jobs.empty()) throw;
      // The caller comes back for the rest.
      break;
    }
    const std::lock_guard lock(mutex_);
    for (auto& job : begun) {
      in_flight_.try_emplace(job->step().id);
      jobs.push_back(std::move(job));
    }
  }
  return jobs;
}

std::vector<Delivery> StepStage::finish(const Jobs& jobs) {
  finish_steps(env_, queue_, jobs);
  std::vector<Delivery> waiting;
  const std::lock_guard lock(mutex_);
  for (const auto& job : jobs) {
    auto entry = in_flight_.extract(job->step().id);
    for (auto& ticket : entry.mapped()) waiting.push_back(std::move(ticket));
  }
  return waiting;
}

}  // namespace starflow
