#include "pipeline/steps/stage.hpp"

#include <unordered_set>

#include "model/hash.hpp"
#include "model/json.hpp"
#include "pipeline/records/ticket.hpp"
#include "ports/log.hpp"

namespace starflow {
namespace {

// Suspects may have to be looked at many times before the quarantine has room for them.
constexpr std::size_t kKeptAtATime = 64;

}  // namespace

Runner::Runner() : id(new_ulid(0).substr(14)) {}

Jobs StepStage::begin(std::vector<Delivery>& tickets) {
  std::vector<const Delivery*> round;
  std::vector<const Delivery*> doubles;
  {
    const std::lock_guard lock(mutex_);
    std::unordered_set<std::string> taken(tickets.size());
    for (const auto& ticket : tickets) {
      std::string step = Ticket::parse(ticket.message.body).step;
      (!in_flight_.contains(step) && taken.insert(std::move(step)).second ? round : doubles)
          .push_back(&ticket);
    }
  }
  Begun begun = begin_steps(env_, queue_, runner_, round);

  std::unique_lock lock(mutex_);
  Jobs jobs = map_to(begun.started, [&](Begun::Started& started) {
    in_flight_[started.job->step().id] = {std::move(started.lease), std::move(started.pass)};
    return std::move(started.job);
  });
  if (begun.waits_to_run_alone && !reservation_)
    log::warning(
        queue_ +
        ": other steps wait while those that a crash has interrupted take their last attempt, each alone");
  reservation_ = begun.waits_to_run_alone ? runner_.quarantine.reserve() : nullptr;
  std::vector<std::uint64_t> needless;
  for (const Delivery* ticket : doubles) {
    const auto busy = in_flight_.find(Ticket::parse(ticket->message.body).step);
    if (busy == in_flight_.end()) {
      begun.kept.push_back(ticket);
    } else if (const auto earlier = std::exchange(busy->second.ticket, *ticket)) {
      needless.push_back(earlier->tag);
    }
  }
  for (const Delivery* ticket : begun.kept) kept_.push_back(*ticket);
  tickets.clear();
  lock.unlock();
  try {
    if (!needless.empty()) env_.bus.ack(queue_, needless);
  } catch (const Unavailable&) {
    // The jobs must not be lost over these, which only come again.
  }
  return jobs;
}

void StepStage::finish(const Jobs& jobs) {
  finish_steps(env_, queue_, jobs);
  forget(jobs);
}

void StepStage::forget(const Jobs& jobs) {
  const std::lock_guard lock(mutex_);
  for (const auto& job : jobs) {
    auto entry = in_flight_.extract(job->step().id);
    if (entry && entry.mapped().ticket) kept_.push_back(std::move(*entry.mapped().ticket));
  }
}

void StepStage::end_leases() {
  std::unique_lock lock(mutex_);
  auto leases = map_to(in_flight_, [](const auto& entry) { return entry.second.lease; });
  in_flight_.clear();
  lock.unlock();
  modify(env_.store, Table::claims, std::move(leases), [&](Document& claim) {
    return string_at(claim, "runner") == runner_.id && claim.erase("runner") > 0;
  });
}

std::vector<Delivery> StepStage::take_kept() {
  const std::lock_guard lock(mutex_);
  const auto first = kept_.end() - static_cast<std::ptrdiff_t>(std::min(kept_.size(), kKeptAtATime));
  std::vector<Delivery> tickets(std::make_move_iterator(first), std::make_move_iterator(kept_.end()));
  kept_.erase(first, kept_.end());
  return tickets;
}

bool StepStage::keeps_tickets() const {
  const std::lock_guard lock(mutex_);
  return !kept_.empty();
}

void sweep_queue(const Env& env, const std::string& queue, Millis until) {
  // With a backlog their tickets may be in it, and it would be doubled.
  if (env.bus.backlog(queue) > 0) return;
  for_each_step(env, {.list = queue, .until = until}, [&](const std::vector<Step>& steps) {
    return act_on(env, map_to(steps, [](const Step& step) { return &step; })), true;
  });
}

}  // namespace starflow
