#include "backends/sqlite/embedded_bus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backends/sqlite/packed_text.hpp"
#include "model/hash.hpp"
#include "ports/log.hpp"

namespace starflow::sqlite {
namespace {

constexpr std::chrono::milliseconds kTakeOverEvery{250};
constexpr std::chrono::milliseconds kReportEvery{60'000};
constexpr std::uint64_t kMessagesInARow = 32;
constexpr std::size_t kLongestToShareARow = 128;

std::int64_t seq_in(std::uint64_t tag) { return static_cast<std::int64_t>(tag / kMessagesInARow); }
std::uint64_t bit_in(std::uint64_t tag) { return std::uint64_t{1} << (tag % kMessagesInARow); }

/// Of a row's messages, those that come after the tag.
std::uint64_t bits_past(std::uint64_t tag, std::int64_t seq) {
  return seq < seq_in(tag) ? 0 : seq > seq_in(tag) ? UINT64_MAX : ~(2 * bit_in(tag) - 1);
}

bool may_share_a_row(std::string_view body) {
  return body.size() <= kLongestToShareARow && body.find('\n') == std::string_view::npos;
}

void insert_messages(Connection& connection, Ledger& ledger, const std::string& queue,
                     std::span<const std::string_view> bodies) {
  ledger.add_to_queue(queue, std::ssize(bodies));
  auto insert =
      connection.prepare("INSERT OR IGNORE INTO messages VALUES(?1, ?2, packed(?3), ?4, (1 << ?4) - 1)");
  while (!bodies.empty()) {
    std::string lines(bodies.front());
    std::size_t count = 1;
    for (; count < std::min(bodies.size(), kMessagesInARow) && may_share_a_row(bodies.front()) &&
           may_share_a_row(bodies[count]);
         ++count)
      lines.append(1, '\n').append(bodies[count]);
    insert.with(++ledger.sequence("messages").last, queue, lines, static_cast<std::int64_t>(count)).run();
    bodies = bodies.subspan(count);
  }
}

}  // namespace

std::vector<bool> EmbeddedBus::publish(std::span<const Message> messages) {
  std::vector<bool> taken;
  taken.reserve(messages.size());
  std::map<std::string, std::vector<std::string_view>> bodies;
  for (const auto& message : messages) {
    taken.push_back(message.exchange.empty() || !message.mandatory);
    if (message.exchange.empty()) bodies[message.key].push_back(message.body);
  }
  if (bodies.empty()) return taken;
  database_->write([&](Connection& connection, Ledger& ledger) {
    for (const auto& queued : bodies) {
      insert_messages(connection, ledger, queued.first, queued.second);
      database_->after_commit([arrivals = arrivals_, queue = queued.first] { arrivals->announce(queue); });
    }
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
    auto rows = connection.prepare(
        "SELECT seq, count, waiting, body FROM messages WHERE queue = ? AND seq >= ? ORDER BY seq");
    std::size_t bytes = 0;
    for (rows.with(queue, seq_in(received + 1));
         deliveries.size() < max && bytes < kReceiveBytes && rows.next_row();) {
      const std::uint64_t wanted = rows.integer(2) & bits_past(received, rows.integer(0));
      if (wanted == 0) continue;
      const std::string lines = unpacked(rows.text(3));
      bytes += lines.size();
      std::uint64_t tag = rows.integer(0) * kMessagesInARow;
      for (std::size_t start = 0; start <= lines.size() && deliveries.size() < max; ++tag) {
        const std::size_t end =
            std::min(rows.integer(1) == 1 ? SIZE_MAX : lines.find('\n', start), lines.size());
        if ((wanted & bit_in(tag)) != 0)
          deliveries.push_back(
              {.message = {.key = queue, .body = lines.substr(start, end - start)}, .tag = tag});
        start = end + 1;
      }
    }
  });
  if (!deliveries.empty()) received = deliveries.back().tag;
  return deliveries;
}

void EmbeddedBus::ack(const std::string& queue, std::span<const std::uint64_t> tags) {
  if (tags.empty()) return;
  std::map<std::int64_t, std::uint64_t> ended;
  for (const std::uint64_t received = cursor(queue); const std::uint64_t tag : tags) {
    if (tag <= received) ended[seq_in(tag)] |= bit_in(tag);
  }
  database_->write([&](Connection& connection, Ledger& ledger) {
    ledger.sequence("messages").must_save = true;
    auto row = connection.prepare("SELECT waiting FROM messages WHERE seq = ? AND +queue = ?");
    for (const auto& [seq, bits] : ended) {
      const std::uint64_t waiting = row.with(seq, queue).next_row() ? row.integer(0) : 0;
      row.with();
      if ((waiting & bits) == 0) continue;
      ledger.add_to_queue(queue, -std::popcount(waiting & bits));
      if (const auto left = static_cast<std::int64_t>(waiting & ~bits); left == 0) {
        connection.prepare("DELETE FROM messages WHERE seq = ?").with(seq).run();
      } else {
        connection.prepare("UPDATE messages SET waiting = ? WHERE seq = ?").with(left, seq).run();
      }
    }
  });
}

std::size_t EmbeddedBus::backlog(const std::string& queue) {
  const std::uint64_t received = cursor(queue);
  std::int64_t count = 0;
  database_->read_with_ledger([&](Connection& connection) {
    // Reads only the few rows in hand, and one more.
    auto rows = connection.prepare("SELECT seq, waiting FROM messages WHERE queue = ? ORDER BY seq");
    std::int64_t in_hand = 0;
    for (rows.with(queue); rows.next_row();) {
      const auto waiting = static_cast<std::uint64_t>(rows.integer(1));
      const std::uint64_t later = waiting & bits_past(received, rows.integer(0));
      in_hand += std::popcount(waiting & ~later);
      if (later == 0) continue;
      auto size = connection.prepare("SELECT size FROM queues WHERE name = ?");
      if (size.with(queue).next_row()) count = size.integer(0) - in_hand;
      break;
    }
  });
  return static_cast<std::size_t>(count);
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

std::atomic<std::uint64_t>& EmbeddedBus::cursor(const std::string& queue) {
  const std::lock_guard lock(mutex_);
  return cursors_[queue];
}

void EmbeddedBus::report(const std::exception& error) {
  if (std::chrono::steady_clock::now() < next_report_.load()) return;
  next_report_ = deadline_in(kReportEvery);
  log::warning(fmt::format("The embedded bus cannot be read. {}", error.what()));
}

}  // namespace starflow::sqlite
