#include "backends/sqlite/embedded_bus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/sqlite/packed_text.hpp"
#include "model/hash.hpp"
#include "ports/log.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::chrono::milliseconds kTakeOverEvery{250};
constexpr std::chrono::milliseconds kReportEvery{60'000};

}  // namespace

std::vector<bool> EmbeddedBus::publish(std::span<const Message> messages) {
  std::vector<bool> taken;
  taken.reserve(messages.size());
  std::set<std::string> queues;
  for (const auto& message : messages) {
    taken.push_back(message.exchange.empty() || !message.mandatory);
    if (message.exchange.empty()) queues.insert(message.key);
  }
  if (queues.empty()) return taken;
  database_->write([&](Connection& connection, Ledger& ledger) {
    auto& sequence = ledger.sequence("messages");
    auto insert = connection.prepare("INSERT OR IGNORE INTO messages VALUES(?, ?, packed(?))");
    for (const auto& message : messages) {
      if (!message.exchange.empty()) continue;
      insert.with(++sequence.last, message.key, message.body).run();
      ledger.add_to_queue(message.key, 1);
    }
    database_->after_commit([arrivals = arrivals_, queues = std::move(queues)] {
      for (const auto& queue : queues) arrivals->announce(queue);
    });
  });
  return taken;
}

std::vector<Delivery> EmbeddedBus::receive(const std::string& queue, std::size_t max,
                                           std::chrono::milliseconds wait) {
  const auto deadline = deadline_in(wait);
  while (!arrivals_->stopped()) {
    bool consuming = holds("queue", queue);
    try {
      if (consuming) {
        if (auto deliveries = fetch(queue, max); !deliveries.empty()) return deliveries;
      }
    } catch (const Unavailable& error) {
      report(error);
      consuming = false;
    }
    if (std::chrono::steady_clock::now() >= deadline) break;
    if (!consuming) {
      arrivals_->pause(std::min(deadline, deadline_in(kTakeOverEvery)));
    } else if (!arrivals_->wait(queue, deadline)) {
      break;
    }
  }
  return {};
}

std::vector<Delivery> EmbeddedBus::fetch(const std::string& queue, std::size_t max) {
  std::vector<Delivery> deliveries;
  auto& received = cursor(queue);
  database_->read_committed([&](Connection& connection) {
    auto rows = connection.prepare("SELECT seq, body FROM messages WHERE queue = ? AND seq > ? ORDER BY seq");
    rows.with(queue, received.load());
    for (std::size_t bytes = 0; deliveries.size() < max && bytes < kReceiveBytes && rows.next_row();) {
      deliveries.push_back({.message = {.key = queue, .body = unpacked(rows.text(1))},
                            .tag = static_cast<std::uint64_t>(rows.integer(0))});
      bytes += deliveries.back().message.body.size();
    }
  });
  if (!deliveries.empty()) received = static_cast<std::int64_t>(deliveries.back().tag);
  return deliveries;
}

void EmbeddedBus::ack(const std::string& queue, std::span<const std::uint64_t> tags) {
  if (tags.empty()) return;
  const auto received = static_cast<std::uint64_t>(cursor(queue).load());
  database_->write([&](Connection& connection, Ledger& ledger) {
    auto& sequence = ledger.sequence("messages");
    auto remove = connection.prepare("DELETE FROM messages WHERE seq BETWEEN ? AND ? AND +queue = ?");
    for (auto first = tags.begin(); first != tags.end();) {
      // Tags mostly come in runs, and one statement ends a run.
      auto last = first;
      while (last + 1 != tags.end() && last[1] == *last + 1) ++last;
      if (*first <= received) {
        remove.with(static_cast<std::int64_t>(*first), static_cast<std::int64_t>(std::min(*last, received)),
                    queue);
        ledger.add_to_queue(queue, -remove.run());
      }
      first = last + 1;
    }
    sequence.must_save = true;
  });
}

std::size_t EmbeddedBus::backlog(const std::string& queue) {
  const auto received = cursor(queue).load();
  std::int64_t waiting = 0;
  database_->read_counters([&](Connection& connection) {
    // Counts only the few rows in hand.
    auto row = connection.prepare(
        "SELECT size - (SELECT count(*) FROM messages WHERE queue = ?1 AND seq <= ?2) FROM queues WHERE name "
        "= ?1 AND EXISTS (SELECT 1 FROM messages WHERE queue = ?1 AND seq > ?2)");
    if (row.with(queue, received).next_row()) waiting = row.integer(0);
  });
  return static_cast<std::size_t>(waiting);
}

bool EmbeddedBus::leads(const std::string& role) { return holds("role", role); }

bool EmbeddedBus::has_consumers(const std::string& queue) {
  try {
    return !FileLock(lock_file("queue", queue)).try_lock();
  } catch (const std::system_error& error) {
    throw Unavailable(error.what());
  }
}

// Hashed, so that any name makes one file, also where case is ignored.
std::filesystem::path EmbeddedBus::lock_file(std::string_view kind, const std::string& name) const {
  return database_->lock_file(fmt::format("{}-{}", kind, hash_parts({name}, 32)));
}

bool EmbeddedBus::holds(std::string_view kind, const std::string& name) {
  const std::lock_guard lock(mutex_);
  try {
    auto found = locks_.find({kind, name});
    if (found == locks_.end()) found = locks_.try_emplace({kind, name}, lock_file(kind, name)).first;
    return found->second.try_lock();
  } catch (const std::system_error& error) {
    report(error);
    return false;
  }
}

std::atomic<std::int64_t>& EmbeddedBus::cursor(const std::string& queue) {
  const std::lock_guard lock(mutex_);
  return cursors_[queue];
}

void EmbeddedBus::report(const std::exception& error) {
  if (std::chrono::steady_clock::now() < next_report_.load()) return;
  next_report_ = deadline_in(kReportEvery);
  log::warning(fmt::format("The embedded bus cannot be read. {}", error.what()));
}

}  // namespace starflow::sqlite
