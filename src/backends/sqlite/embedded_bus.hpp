#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "backends/sqlite/arrivals.hpp"
#include "backends/sqlite/database.hpp"
#include "ports/bus.hpp"

namespace starflow::sqlite {

/// Queues as rows of one table. Short messages that are sent together share a row, as its lines, with a bit
/// in `waiting` for each. A queue has one consuming process at a time, so receiving needs no write: a message
/// waits until it is acknowledged, and the next consumer starts again from the first.
class EmbeddedBus final : public Bus {
 public:
  explicit EmbeddedBus(std::shared_ptr<Database> database)
      : database_(std::move(database)), arrivals_(std::make_shared<Arrivals>(database_->file())) {}

  bool shared() const override { return false; }
  /// A queue is only a name on its rows, and nothing is routed by bindings.
  void declare(const QueueSpec& /*queue*/) override {}
  std::vector<bool> publish(std::span<const Message> messages) override;
  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override;
  void on_arrival(const std::string& queue, const std::function<void()>& ring) override {
    arrivals_->listen(queue, ring);
  }
  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override;
  std::size_t backlog(const std::string& queue) override;
  bool leads(const std::string& role) override;
  bool has_consumers(const std::string& queue) override;
  bool ready() override { return database_->ready(); }
  void stop_receiving() override { arrivals_->stop(); }

 private:
  /// Takes or keeps a lock for as long as this bus lives.
  bool holds(std::string_view kind, const std::string& name);
  std::filesystem::path lock_file(std::string_view kind, const std::string& name) const;
  /// The tag of the last message received. Rows are committed in order of seq, so none appears behind it.
  std::atomic<std::uint64_t>& cursor(const std::string& queue);
  std::vector<Delivery> fetch(const std::string& queue, std::size_t max);
  void report(const std::exception& error);

  std::shared_ptr<Database> database_;
  /// Shared with transactions, which may end after this bus.
  std::shared_ptr<Arrivals> arrivals_;
  std::mutex mutex_;
  std::map<std::pair<std::string_view, std::string>, FileLock> locks_;
  std::map<std::string, std::atomic<std::uint64_t>> cursors_;
  std::atomic<Deadline> next_report_;
};

}  // namespace starflow::sqlite
