#include "backends/sqlite/arrivals.hpp"

#include <optional>
#include <utility>

#include "sql/connection.hpp"

namespace starflow::sqlite {

Arrivals::~Arrivals() {
  stop();
  if (watcher_.joinable()) watcher_.join();
}

void Arrivals::Bell::ring() {
  rung = true;
  waiter.notify_all();
  if (listener) listener();
}

void Arrivals::announce(const std::string& queue) {
  const std::lock_guard lock(mutex_);
  bells_[queue].ring();
}

void Arrivals::announce_all() {
  const std::lock_guard lock(mutex_);
  for (auto& [queue, bell] : bells_) bell.ring();
}

void Arrivals::listen(const std::string& queue, const std::function<void()>& listener) {
  const std::lock_guard lock(mutex_);
  if (listener && !watcher_.joinable()) watcher_ = std::thread([this] { watch(); });
  bells_[queue].listener = listener;
}

bool Arrivals::wait(const std::string& queue, Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (!watcher_.joinable()) watcher_ = std::thread([this] { watch(); });
  // A new bell starts rung: the watcher may have seen a commit just before it was there.
  const auto [place, added] = bells_.try_emplace(queue);
  auto& bell = place->second;
  if (added) bell.rung = true;
  bell.waiter.wait_until(lock, deadline, [&] { return bell.rung || stopped_; });
  return std::exchange(bell.rung, false) && !stopped_;
}

void Arrivals::pause(Deadline deadline) {
  std::unique_lock lock(mutex_);
  stopping_.wait_until(lock, deadline, [this] { return stopped_; });
}

void Arrivals::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stopping_.notify_all();
  announce_all();
}

bool Arrivals::stopped() {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

void Arrivals::watch() {
  constexpr std::chrono::milliseconds kWatchEvery{100};
  std::optional<Connection> connection;
  std::optional<std::int64_t> seen;
  for (; !stopped(); pause(deadline_in(kWatchEvery))) {
    try {
      if (!connection) connection.emplace(file_);
      const auto version = connection->integer("PRAGMA data_version");
      if (std::exchange(seen, version) == version) continue;
    } catch (const Unavailable&) {
      // The receivers look for themselves, and report what is wrong.
      seen.reset();
    }
    announce_all();
  }
}

}  // namespace starflow::sqlite
