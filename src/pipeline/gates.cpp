#include "pipeline/gates.hpp"

#include "pipeline/trace.hpp"

namespace starflow {

void Gate::learn(std::int64_t counted, bool is_cancelled) {
  cancelled = is_cancelled;
  std::int64_t known = derived;
  while (known < counted && !derived.compare_exchange_weak(known, counted)) {
  }
}

std::shared_ptr<Gate> Gates::of(const std::string& trace_id) {
  const std::lock_guard lock(mutex_);
  if (gates_.size() >= prune_at_) {
    std::erase_if(gates_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * gates_.size() + 64;
  }
  auto& known = gates_[trace_id];
  auto gate = known.lock();
  if (!gate) known = gate = std::make_shared<Gate>();
  return gate;
}

void Gates::refresh(const Env& env) {
  std::unordered_map<std::string, std::shared_ptr<Gate>> used;
  TraceBook traces;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [trace_id, known] : gates_) {
      if (auto gate = known.lock()) used.emplace(trace_id, std::move(gate));
    }
  }
  for (const auto& [trace_id, gate] : used) traces.want(trace_id);
  traces.load(env);
  for (const auto& [trace_id, gate] : used) gate->cancelled = traces.at(trace_id).cancelled;
}

}  // namespace starflow
