#include "gates/gate.hpp"

#include <fmt/core.h>

#include "model/actor_keys.hpp"
#include "model/text.hpp"
#include "ports/log.hpp"
#include "ports/records.hpp"

namespace starflow {
namespace {

// How soon another process's pause is noticed.
constexpr Millis kGateStaysFresh = 100;
constexpr Millis kShortestPause = 50;
// A wrong Retry-After must not end an actor's work for good, and to ask once a day does no harm.
constexpr Millis kLongestPause = 86'400'000;
constexpr Millis kFirstGuessedPause = 5000;
constexpr Millis kLongestGuessedPause = 3'600'000;
constexpr std::int64_t kPausesTakenAtTheirWord = 20;

}  // namespace

Gate::Gate(std::string actor, std::vector<Quota> quotas, Store* store, const Clock& clock)
    : quotas_(std::move(quotas)),
      store_(store),
      clock_(clock),
      record_{.actor = std::move(actor), .quotas = quotas_} {}

void Gate::read() {
  if (store_ == nullptr) return;
  for (int round = 0;; ++round) {
    if (round == kMostRounds) throw_contended("a quota");
    GateRecord stored = std::move(load_gates(*store_, {record_.actor}).front());
    const bool is_first = !read_at_;
    const bool lifts = is_first && stored.pause.reason == hold::kKey;
    const bool is_outdated = lifts || (is_first && !stored.rev.empty() && stored.quotas != quotas_);
    if (lifts) stored.pause = {};
    if (unstored_pause_.until > stored.pause.until) stored.pause = unstored_pause_;
    stored.quotas = quotas_;
    record_ = std::move(stored);
    if (!is_outdated || write(record_)) break;
  }
  read_at_ = clock_.now();
}

void Gate::freshen(Millis now) {
  if (!read_at_ || std::abs(now - *read_at_) >= kGateStaysFresh) read();
}

bool Gate::write(GateRecord changed) {
  if (store_ != nullptr) {
    Written written = std::move(put_records(*store_, Table::marks, {changed.to_record()}).front());
    if (!written.stored()) return false;
    changed.rev = std::move(written.rev);
  }
  record_ = std::move(changed);
  return true;
}

GateRecord Gate::state() {
  const std::lock_guard lock(mutex_);
  freshen(clock_.now());
  return record_;
}

std::optional<Hold> Gate::check() {
  const std::lock_guard lock(mutex_);
  const Millis now = clock_.now();
  freshen(now);
  return record_.hold(now);
}

std::optional<Hold> Gate::pay() {
  if (quotas_.empty()) return check();
  const std::lock_guard lock(mutex_);
  freshen(clock_.now());
  for (int round = 0; round < kMostRounds; ++round) {
    const Millis now = clock_.now();
    if (auto held = record_.hold(now)) return held;
    GateRecord charged = record_;
    charged.charge(now);
    if (!write(std::move(charged))) {
      read();
      continue;
    }
    // A write that took until the next period has paid for the wrong one.
    const auto is_same = [&](const Quota& quota) { return clock_.now() < end_of(quota.period, now); };
    if (std::ranges::all_of(quotas_, is_same)) return std::nullopt;
  }
  throw_contended("a quota");
}

Hold Gate::pause(std::string_view message, std::optional<double> seconds) {
  const std::lock_guard lock(mutex_);
  const Millis now = clock_.now();
  // Requests that were under way together are refused together.
  const std::int64_t count = record_.pause.until > now ? pauses_in_a_row_.load() : ++pauses_in_a_row_;
  Millis span = seconds && *seconds >= 0
                    ? std::clamp(seconds_to_millis(std::min(*seconds, 1e9)), kShortestPause, kLongestPause)
                    : backoff(kFirstGuessedPause, std::max<std::int64_t>(count, 1), kLongestGuessedPause);
  if (count > kPausesTakenAtTheirWord)
    span = std::max(span, backoff(kFirstGuessedPause, count - kPausesTakenAtTheirWord, kLongestGuessedPause));
  return pause_until(hold::kPause, message, now + span);
}

Hold Gate::refuse_key(std::string_view message) {
  const std::lock_guard lock(mutex_);
  return pause_until(hold::kKey, message, end_of(Period::hour, clock_.now()));
}

Hold Gate::pause_until(std::string_view reason, std::string_view message, Millis until) {
  Hold pause{std::string(reason), printable(without_keys(std::string(message)), 500), until};
  if (record_.pause.until <= clock_.now())
    log::warning(
        fmt::format("actor {} pauses until {}: {}", record_.actor, format_time(until + 999), pause.message));
  try {
    for (int round = 0; record_.pause.until < until; ++round) {
      if (round == kMostRounds) throw_contended("a pause");
      GateRecord paused = record_;
      paused.pause = pause;
      if (!write(std::move(paused))) read();
    }
  } catch (const Unavailable&) {
    record_.pause = unstored_pause_ = pause;
  }
  pause.is_own = true;
  return pause;
}

}  // namespace starflow
