#include "pipeline/steps/live_traces.hpp"

#include "pipeline/records/trace.hpp"

namespace starflow {

void LiveTrace::learn(std::int64_t counted, bool is_cancelled) {
  cancelled = is_cancelled;
  std::int64_t known = spent;
  while (known < counted && !spent.compare_exchange_weak(known, counted)) {
  }
}

std::shared_ptr<LiveTrace> LiveTraces::of(const std::string& trace_id) {
  const std::lock_guard lock(mutex_);
  if (live_traces_.size() >= prune_at_) {
    std::erase_if(live_traces_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * live_traces_.size() + 64;
  }
  auto& known = live_traces_[trace_id];
  auto live = known.lock();
  if (!live) known = live = std::make_shared<LiveTrace>();
  return live;
}

void LiveTraces::refresh(const Env& env) {
  std::unordered_map<std::string, std::shared_ptr<LiveTrace>> used;
  TraceBook traces;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [trace_id, known] : live_traces_) {
      if (auto live = known.lock()) used.emplace(trace_id, std::move(live));
    }
  }
  for (const auto& [trace_id, live] : used) traces.want(trace_id);
  traces.load(env);
  for (const auto& [trace_id, live] : used) live->cancelled = traces.at(trace_id).cancelled;
}

}  // namespace starflow
