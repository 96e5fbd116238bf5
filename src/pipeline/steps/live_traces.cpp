#include "pipeline/steps/live_traces.hpp"

#include "pipeline/records/trace.hpp"

namespace starflow {

void LiveTrace::learn(std::int64_t counted, bool is_cancelled) {
  cancelled = is_cancelled;
  for (std::int64_t known = spent; known < counted && !spent.compare_exchange_weak(known, counted);) {
  }
}

std::shared_ptr<LiveTrace> LiveTraces::of(const Lineage& lineage) {
  const std::lock_guard lock(mutex_);
  if (live_traces_.size() >= prune_at_) {
    std::erase_if(live_traces_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * live_traces_.size() + 64;
  }
  auto& known = live_traces_[lineage.account()];
  auto live = known.lock();
  if (!live) known = live = std::make_shared<LiveTrace>(), live->id = lineage.trace_id;
  return live;
}

void LiveTraces::refresh(const Env& env) {
  std::vector<std::shared_ptr<LiveTrace>> used;
  TraceBook traces;
  std::unique_lock lock(mutex_);
  for (const auto& [account, known] : live_traces_) {
    if (auto live = known.lock()) traces.want(used.emplace_back(std::move(live))->id);
  }
  lock.unlock();
  traces.load(env);
  for (const auto& live : used) live->cancelled = traces.at(live->id).cancelled;
}

}  // namespace starflow
