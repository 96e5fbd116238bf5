#include "service/stalls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.hpp"
#include "ports/log.hpp"

namespace starflow {

void Stalls::note(Reporter reporter, const Stall& hindrance) {
  const std::lock_guard lock(mutex_);
  const Instant since = std::chrono::steady_clock::now() - std::chrono::milliseconds(hindrance.lasted);
  Entry& entry = entries_.try_emplace({hindrance.what, reporter}, Entry{.since = since}).first->second;
  entry.stall = hindrance;
  entry.stall.why = printable(hindrance.why, 1000);
  is_stall(entry);
}

void Stalls::clear(Reporter reporter, std::string_view what) {
  const std::lock_guard lock(mutex_);
  if (entries_.empty()) return;
  if (const auto entry = entries_.find({std::string(what), reporter}); entry != entries_.end()) end(entry);
}

void Stalls::replace(Reporter reporter, const std::vector<Stall>& hindrances) {
  for (const Stall& hindrance : hindrances) note(reporter, hindrance);
  const std::lock_guard lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const auto& [what, whose] = entry->first;
    const bool stays = whose != reporter || std::ranges::count(hindrances, what, &Stall::what) > 0;
    entry = stays ? std::next(entry) : end(entry);
  }
}

std::vector<Stall> Stalls::current() {
  const std::lock_guard lock(mutex_);
  std::vector<Stall> stalls;
  for (auto& [key, entry] : entries_) {
    if (!is_stall(entry)) continue;
    if (stalls.empty() || stalls.back().what != key.first) stalls.push_back(entry.stall);
    if (entry.stall.lasted > stalls.back().lasted) stalls.back() = entry.stall;
  }
  return stalls;
}

bool Stalls::is_stall(Entry& entry) const {
  Stall& stall = entry.stall;
  stall.lasted =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - entry.since)
          .count();
  if (stall.lasted < after_) return false;
  if (!std::exchange(entry.logged, true))
    log::error(fmt::format("{} is stalled, for {} s so far: {}", stall.what, stall.lasted / 1000, stall.why));
  return true;
}

Stalls::Entries::iterator Stalls::end(Entries::iterator entry) {
  if (entry->second.logged) log::info(fmt::format("{} is no longer stalled", entry->first.first));
  return entries_.erase(entry);
}

}  // namespace starflow
