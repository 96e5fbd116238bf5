#include "service/activity.hpp"

namespace starflow {

namespace {

// Users name the actors of targets, so past this many the rest are counted together.
constexpr std::size_t kMostCountedActors = 4096;

}  // namespace

const Metrics& Activity::measure(const Registry& actors) {
  for (const auto& actor : actors.all()) steps_.try_emplace(actor.name);
  return metrics_.emplace(actors);
}

void Activity::ingested(std::string_view fate, std::size_t count) {
  ingests += count;
  if (metrics_) metrics_->ingested(fate, count);
}

void Activity::stage_ran(std::string_view stage, double seconds) {
  if (metrics_) metrics_->stage_ran(stage, seconds);
}

void Activity::stopped(std::string_view reason) {
  if (metrics_) metrics_->stopped(reason);
}

void Activity::dead_letter(std::string_view reason) {
  if (metrics_) metrics_->dead_letter(reason);
}

void Activity::step_ran(std::string_view actor, std::string_view outcome, double seconds) {
  if (metrics_) metrics_->step_ran(actor, outcome, seconds);
  const std::lock_guard lock(mutex_);
  const bool has_place = steps_.size() < kMostCountedActors || steps_.contains(actor);
  ++steps_[std::string(has_place ? actor : "")][std::string(outcome)];
}

Counts Activity::steps(std::string_view actor) const {
  const std::lock_guard lock(mutex_);
  Counts sums;
  for (const auto& [name, counts] : steps_) {
    if (!actor.empty() && name != actor) continue;
    for (const auto& [outcome, count] : counts) sums[outcome] += count;
  }
  return sums;
}

}  // namespace starflow
