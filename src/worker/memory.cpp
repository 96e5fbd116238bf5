#include "worker/memory.hpp"

namespace starflow {
namespace {

constexpr std::size_t kRememberedSteps = 100'000;

}  // namespace

StepMemory::Standing StepMemory::open(const Request& request, const std::string& queue, std::uint64_t tag) {
  const std::lock_guard lock(mutex_);
  if (const auto found = done_.find(request.identity); found != done_.end())
    return found->second == request.step.input_rev ? Standing::done : Standing::fixed_point;
  const auto [entry, is_new] = open_.try_emplace({request.identity, request.step.attempts});
  entry->second[queue].push_back(tag);
  return is_new ? Standing::opened : Standing::joined;
}

void StepMemory::close(const Request& request, bool succeeded, Receipts& receipts) {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.extract({request.identity, request.step.attempts});
  for (const auto& [queue, tags] : entry.mapped())
    receipts[queue].insert(receipts[queue].end(), tags.begin(), tags.end());
  if (!succeeded || !done_.emplace(request.identity, request.step.input_rev).second) return;
  oldest_first_.push_back(request.identity);
  if (oldest_first_.size() <= kRememberedSteps) return;
  done_.erase(oldest_first_.front());
  oldest_first_.pop_front();
}

}  // namespace starflow
