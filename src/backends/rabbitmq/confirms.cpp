#include "backends/rabbitmq/confirms.hpp"

namespace starflow::rabbitmq {

void Batch::settle(std::size_t index, Verdict verdict) {
  verdicts[index] = std::move(verdict);
  if (--unsettled == 0) done.set_value();
}

std::uint64_t Confirms::expect(std::shared_ptr<Batch> batch, std::size_t index, std::size_t body_bytes) {
  pending_.emplace_hint(pending_.end(), ++last_number_, Pending{std::move(batch), index, body_bytes});
  return last_number_;
}

void Confirms::mark_returned(std::uint64_t number) {
  if (const auto found = pending_.find(number); found != pending_.end()) found->second.returned = true;
}

void Confirms::confirm(std::uint64_t number, bool multiple, bool accepted) {
  const auto end = pending_.upper_bound(number);
  for (auto at = multiple ? pending_.begin() : pending_.lower_bound(number); at != end;
       at = pending_.erase(at)) {
    const Pending& pending = at->second;
    pending.batch->settle(pending.index, accepted ? Verdict{pending.returned ? Fate::returned : Fate::taken}
                                                  : Verdict{Fate::rejected});
  }
}

void Confirms::abandon(const std::function<Verdict(std::size_t)>& judge) {
  for (const auto& [number, pending] : pending_)
    pending.batch->settle(pending.index, judge(pending.body_bytes));
  pending_.clear();
}

void Confirms::fail_all(const std::string& cause) {
  abandon([&](std::size_t) { return Verdict{Fate::failed, cause}; });
}

Instant Confirms::waiting_since() const {
  return pending_.empty() ? Instant::max() : pending_.begin()->second.batch->began_at;
}

}  // namespace starflow::rabbitmq
