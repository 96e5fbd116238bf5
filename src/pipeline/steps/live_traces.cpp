#include "pipeline/steps/live_traces.hpp"

#include <algorithm>

#include "pipeline/records/trace.hpp"

namespace starflow {
namespace {

// With more than these in use, most are those of quick steps, which end before their turn comes.
constexpr std::size_t kMostRefreshed = 500;

}  // namespace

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
  if (live) return live;
  known = live = std::make_shared<LiveTrace>();
  live->id = lineage.trace_id;
  live->read_in_pass = pass_;
  return live;
}

void LiveTraces::refresh(const Env& env) {
  std::vector<std::shared_ptr<LiveTrace>> used;
  std::unique_lock lock(mutex_);
  for (const auto& [account, known] : live_traces_) {
    if (auto live = known.lock()) used.push_back(std::move(live));
  }
  if (used.size() > kMostRefreshed) {
    std::ranges::nth_element(used, used.begin() + kMostRefreshed, {}, &LiveTrace::read_in_pass);
    used.resize(kMostRefreshed);
  }
  ++pass_;
  for (const auto& live : used) live->read_in_pass = pass_;
  lock.unlock();
  TraceBook traces;
  for (const auto& live : used) traces.want(live->id);
  traces.load(env);
  for (const auto& live : used) live->cancelled = traces.at(live->id).cancelled;
}

}  // namespace starflow
