#include "graph/shared_work.hpp"

#include <deque>
#include <mutex>

#include "model/hash.hpp"
#include "pipeline/steps/walk.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

constexpr std::size_t kRememberedTraces = 4;
constexpr Millis kRememberedFor = 60'000;

SharedWork walk_shared(const Env& env, const Trace& trace) {
  SharedWork work;
  const auto note = [&](const Encounter& met) {
    const Step& step = met.doer != nullptr && met.stop.empty() ? *met.doer : met.listed;
    if (step.lineage.trace_id == trace.id) return Onward::below;
    const Lineage& way = met.offer.step.lineage;
    const SharedStep found{step.id, way.depth, way.parent_id, met.stop};
    auto [known, is_first] = work.steps.try_emplace(step.claim_id(), found);
    if (!is_first && (known->second.stop.empty() || !met.stop.empty())) return Onward::below;
    known->second = found;
    for (const auto* ids : {&step.outputs.emitted, &step.outputs.updated, &step.outputs.relations}) {
      for (const auto& id : met.stop.empty() ? std::span(*ids) : std::span<const std::string>())
        work.documents.emplace(hash_parts({id}, 24), id);
    }
    return Onward::below;
  };
  std::vector<Step> tops;
  for_each_step(env, steps_of_trace(trace.id), [&](std::vector<Step>& steps) {
    for (auto& step : steps) {
      if (step.state == StepState::shared) tops.push_back(std::move(step));
    }
    return true;
  });
  Walker(env, true).walk(tops, trace, note);
  return work;
}

}  // namespace

bool shares_work(const Env& env, const Trace& trace) {
  return !trace.id.empty() && count_of(env.store.tally(std::span(&trace.id, 1)).front(), "shared") > 0;
}

std::shared_ptr<const SharedWork> shared_work(const Env& env, const Trace& trace, bool for_next_page) {
  struct Remembered {
    const Store* store;
    std::string trace_id;
    Millis used;
    std::shared_ptr<const SharedWork> work;
  };
  static std::mutex mutex;
  static std::deque<Remembered> latest;
  const auto is_this = [&](const Remembered& entry) {
    return entry.store == &env.store && entry.trace_id == trace.id;
  };
  const Millis now = env.clock.now();
  std::unique_lock lock(mutex);
  std::erase_if(latest, [&](const Remembered& entry) { return entry.used < now - kRememberedFor; });
  if (const auto found = std::ranges::find_if(latest, is_this); for_next_page && found != latest.end()) {
    found->used = now;
    return found->work;
  }
  lock.unlock();
  auto work = std::make_shared<const SharedWork>(walk_shared(env, trace));
  lock.lock();
  std::erase_if(latest, is_this);
  if (latest.size() == kRememberedTraces) latest.pop_front();
  latest.push_back({&env.store, trace.id, env.clock.now(), work});
  return work;
}

}  // namespace starflow
